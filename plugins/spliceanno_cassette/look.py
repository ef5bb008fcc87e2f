"""Cassette exons in browsers and in the report."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from spliceanno import Look, Track


class CassetteLook(Look):
    call_colours = ((33, 102, 172), (217, 95, 2))
    score_label = "cassette score"
    listed = ("coding", "skipped_in_annotation")

    def charts(self, track: Track, bases: Callable[..., np.ndarray]) -> dict[str, Any]:
        return {"Scores, by what the annotation says": partial(self._by_skipping, track)}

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
