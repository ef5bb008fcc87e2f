"""RNA-seq junctions as arcs."""

import numpy as np
from matplotlib.axes import Axes

from spliceanno.pictures.axis import GenomeAxis
from spliceanno.pictures.locus import Locus
from spliceanno.pictures.panels import Panel

MOST_ARCS = 150
_ANNOTATED, _NOVEL = "#555555", "#d95f02"


def junction_panels(locus: Locus, axis: GenomeAxis) -> list[Panel]:
    """None without junction counts."""
    if not locus.reference.junctions:
        return []
    start, end = axis.view
    seen = [j for j in locus.introns if j["reads"] and j["end"] > start and j["start"] < end]
    seen = sorted(seen, key=lambda junction: -junction["reads"])[:MOST_ARCS]
    turn = np.linspace(0, np.pi, 41)

    def draw(axes: Axes) -> None:
        heights = []
        for junction in seen:
            left, right = axis.share([junction["start"] + 0.5, junction["end"] + 0.5])
            x = axis.position(left + (right - left) * (1 - np.cos(turn)) / 2)
            heights.append(height := np.sqrt(right - left))
            colour = _NOVEL if junction["novel"] else _ANNOTATED
            width = 0.5 + 2 * np.sqrt(junction["reads"] / seen[0]["reads"])
            axes.plot(x, height * np.sin(turn), color=colour, lw=width)
            label = {"ha": "center", "va": "bottom", "size": 7, "color": colour}
            axes.text(x[len(x) // 2], height, f"{junction['reads']:,}", fontdict=label)
        axes.set(ylim=(0, 1.2 * max(heights, default=1)), yticks=())
        axes.spines["left"].set_visible(False)
        axis.apply(axes)

    return [Panel(1.3, "Junction reads; novel junctions are orange", draw)]
