"""Cassette exons in browsers and in the report."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from spliceanno import Look, Track


class CassetteLook(Look):
    call_colours = ((33, 102, 172), (217, 95, 2))
    score_label = "cassette score"
    listed = ("coding", "skipped_in_annotation", "skipping", "reasons", "inclusion")
    explanation = "reasons"

    def charts(self, track: Track, bases: Callable[..., np.ndarray]) -> dict[str, Any]:
        charts = {"Scores, by what the annotation says": partial(self._by_skipping, track)}
        if "inclusion" in track.columns:
            charts["Prediction against measurement"] = partial(self._by_inclusion, track)
        return charts

    def _by_inclusion(self, track: Track, axes: Any) -> None:
        inclusion = track["inclusion"].astype(float)
        scores, is_skipped = track["score"][inclusion >= 0], inclusion[inclusion >= 0] <= 0.9
        tenth = np.minimum(10 * scores, 9).astype(int)
        colour = np.divide(self.call_colours[1], 255)
        axes.plot((0, 1), (0, 1), ":", color="#999999")
        for rows in (tenth == number for number in np.unique(tenth)):
            point = scores[rows].mean(), is_skipped[rows].mean()
            axes.plot(*point, "o", color=colour)
            axes.annotate(f"{rows.sum():,}", point, (3, 4), textcoords="offset points", size=7)
        axes.set(xlabel="score; beside each point, its exons", ylabel="share with PSI up to 0.9")

    def _by_skipping(self, track: Track, axes: Any) -> None:
        skipped = track["skipped_in_annotation"]
        groups = zip(
            (~skipped, skipped), self.call_colours, ("never skipped", "skipped"), strict=True
        )
        for rows, colour, label in groups:
            counts, edges = np.histogram(track["score"][rows], bins=20, range=(0, 1))
            style = {"fill": True, "alpha": 0.55, "color": np.divide(colour, 255)}
            axes.stairs(
                counts / max(rows.sum(), 1),
                edges,
                label=f"{label} in the annotation ({rows.sum():,})",
                **style,
            )
        axes.set(xlabel="score", ylabel="share of exons")
        axes.margins(y=0.3)
        axes.legend(frameon=False, loc="upper center")
