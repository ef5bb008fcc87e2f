"""Panels of `spliceanno plot`: scored positions from afar, and bases close up."""

import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch

from spliceanno.atomic import writing
from spliceanno.outputs.appearance import BLUE, RED
from spliceanno.pictures.axis import GenomeAxis, base_axis
from spliceanno.pictures.charts import BASE_COLOURS, STYLE, rgb

FORMATS = (".png", ".svg", ".pdf")
EXON, EDIT = "#e9e9e9", "#ffe9a8"
_SERIES_COLOURS: tuple[Any, ...] = (rgb(RED), rgb(BLUE), "#1b7837")


@dataclass(frozen=True)
class Panel:
    height: float
    title: str
    draw: Callable[[Axes], None]
    width: float = 12


def save(path: Path, panels: Sequence[Panel]) -> None:
    with matplotlib.rc_context(STYLE), writing(path) as file:  # type: ignore[arg-type]
        heights = [panel.height for panel in panels]
        size = max(panel.width for panel in panels), sum(heights) + 0.65 * len(panels)
        figure = Figure(figsize=size, dpi=130)
        grid = figure.subplots(len(panels), height_ratios=heights, squeeze=False)
        for panel, axes in zip(panels, grid[:, 0], strict=True):
            axes.set_title(textwrap.fill(panel.title, 125), loc="left", y=1, fontsize=10)
            panel.draw(axes)
        # As the figure's own engine, it would have everything drawn twice.
        ConstrainedLayoutEngine().execute(figure)
        figure.savefig(file, format=path.suffix[1:].lower())


def sites_panel(title: str, axis: GenomeAxis, sites: list[dict[str, Any]]) -> Panel:
    def draw(axes: Axes) -> None:
        for strand, colour in (("+", RED), ("-", BLUE)):
            found = [(site["end"], site["score"]) for site in sites if site["strand"] == strand]
            if found:
                x, y = zip(*found, strict=True)
                axes.vlines(x, 0, y, [rgb(colour)], lw=0.8)
                axes.plot(x, y, "o", color=rgb(colour), ms=3, label=f"{strand} strand")
        if len(axes.lines) > 1:
            axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        axes.set(ylim=(0, 1.05 * max([1, *(site["score"] for site in sites)])), ylabel="score")
        axis.apply(axes)

    return Panel(1.0, title, draw)


def bases_panel(
    title: str,
    places: range,
    bases: str,
    scores: dict[str, np.ndarray],
    label: str,
    shaded: Sequence[tuple[int, int, str]] = (),
) -> Panel:
    """`scores` has series of one value per place; `shaded`, the first place, last place and colour
    of stretches to mark."""
    top = np.nanmax([np.ones(len(places)), *scores.values()])

    def draw(axes: Axes) -> None:
        for first, last, colour in shaded:
            axes.axvspan(first - 0.5, last + 0.5, color=colour, lw=0, zorder=0)
        for values, shade in zip(scores.values(), cycle(_SERIES_COLOURS)):
            heights = np.nan_to_num(values)
            shown = np.flatnonzero(np.abs(heights) > 0.002 * top)  # each bar is slow to draw
            axes.bar(np.take(places, shown), heights[shown], 0.8, color=shade)
            for at in np.argsort(-heights)[:3]:
                if heights[at] >= 0.1 * top:
                    axes.text(
                        places[at],
                        heights[at] + 0.03 * top,
                        f"{heights[at]:.2f}",
                        ha="center",
                        size=7,
                    )
        letters = {"ha": "center", "va": "center", "family": "monospace", "weight": "bold"}
        for place, base in zip(places, bases, strict=True):
            colour, size = BASE_COLOURS.get(base, "#777777"), min(10.0, 950 / len(places))
            letter = axes.text(place, -0.12 * top, base, color=colour, size=size, fontdict=letters)
            letter.set_in_layout(False)
        if len(scores) > 1:
            keys = [Patch(color=c, label=n) for n, c in zip(scores, cycle(_SERIES_COLOURS))]
            axes.legend(handles=keys, frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        axes.set(
            ylim=(-0.25 * top, 1.15 * top), yticks=(0, top / 2, top), ylabel="score", xlabel=label
        )
        base_axis(axes, places[0] - 0.5 * places.step, places[-1] + 0.5 * places.step)

    return Panel(1.2, title, draw)
