"""The panel of transcripts."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

from spliceanno.engine.lineup import TrackPlan
from spliceanno.outputs.appearance import palette, shade_numbers
from spliceanno.pictures.panels import Panel, base_axis

MOST_TRANSCRIPTS = 40
_UNSCORED = "#b8b8b8"
Row = dict[str, Any]


def transcripts_panel(
    title: str,
    view: tuple[int, int],
    transcripts: list[Row],
    exons: list[Row],
    plan: TrackPlan | None,
) -> Panel:
    """Exons that have a call are shaded by their score."""
    shown = transcripts[:MOST_TRANSCRIPTS]
    if len(shown) < len(transcripts):
        title += f" (the first {len(shown)} of {len(transcripts):,} transcripts)"
    colour_of = {
        (exon["start"], exon["end"], exon["strand"]): _colours(plan, np.array([exon["score"]]))[0]
        for exon in exons
        if plan and exon.get("call", True)
    }

    def draw(axes: Axes) -> None:
        for row, transcript in enumerate(shown):
            strand = "+-."[transcript["strand"]]
            axes.hlines(
                row, transcript["start"] + 0.5, transcript["end"] + 0.5, "#777777", lw=0.7, zorder=1
            )
            blocks = list(zip(transcript["exon_starts"], transcript["exon_ends"], strict=True))
            colours = [colour_of.get((*block, strand), _UNSCORED) for block in blocks]
            bars = [(start + 0.5, end - start) for start, end in blocks]
            axes.broken_barh(
                bars, (row - 0.36, 0.72), facecolors=colours, edgecolors=colours, lw=1.2
            )
        labels = [
            " ".join([*t["gene"][:30].split(), t["transcript"][:24], "→← "[t["strand"]]])
            for t in shown
        ]
        axes.set_yticks(range(len(shown)), labels, fontsize=8)
        axes.set_ylim(max(len(shown), 1) - 0.4, -0.6)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        base_axis(axes, view[0] + 0.5, view[1] + 0.5)
        if plan:
            shades = ListedColormap(_colours(plan, np.linspace(*plan.layout.limits, 100)))
            key = axes.inset_axes((1.01, 0, 0.012, 1))
            axes.figure.colorbar(
                ScalarMappable(Normalize(*plan.layout.limits), shades),
                key,
                label=plan.look.score_label,
            )

    return Panel(max(0.2 * len(shown), 1.1), title, draw)


def _colours(plan: TrackPlan, scores: np.ndarray) -> list[Any]:
    return list(np.divide(palette(plan.layout), 255)[shade_numbers(plan.layout, scores)])
