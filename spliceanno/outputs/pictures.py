"""Panels of `spliceanno plot`: transcripts, branchpoints from afar, and bases close up."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from spliceanno.atomic import writing
from spliceanno.outputs.appearance import BLUE, RED, shade
from spliceanno.outputs.charts import BASE_COLOURS, STYLE, rgb

FORMATS = (".png", ".svg", ".pdf")
MOST_TRANSCRIPTS = 40
_UNSCORED = "#b8b8b8"


@dataclass(frozen=True)
class Panel:
    height: float
    title: str
    draw: Callable[[Axes], None]


def save(path: Path, panels: Sequence[Panel]) -> None:
    with matplotlib.rc_context(STYLE), writing(path) as file:  # type: ignore[arg-type]
        heights = [panel.height for panel in panels]
        figure = Figure(figsize=(12, sum(heights) + 0.65 * len(panels)), layout="constrained")
        grid = figure.subplots(len(panels), height_ratios=heights, squeeze=False)
        for panel, axes in zip(panels, grid[:, 0], strict=True):
            axes.set_title(panel.title, loc="left", fontsize=10)
            panel.draw(axes)
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=130)


def transcripts_panel(
    title: str,
    view: tuple[int, int],
    transcripts: list[dict[str, Any]],
    exons: list[dict[str, Any]],
) -> Panel:
    """Exons that have a call are shaded by their score."""
    shown = transcripts[:MOST_TRANSCRIPTS]
    scores = {(e["start"], e["end"], e["strand"]): e["score"] for e in exons if e.get("call", True)}
    if len(shown) < len(transcripts):
        title += f" (the first {len(shown)} of {len(transcripts):,} transcripts)"

    def draw(axes: Axes) -> None:
        for row, transcript in enumerate(shown):
            strand = "+-."[transcript["strand"]]
            axes.hlines(
                row, transcript["start"] + 0.5, transcript["end"] + 0.5, "#777777", lw=0.7, zorder=1
            )
            blocks = list(zip(transcript["exon_starts"], transcript["exon_ends"], strict=True))
            found = (scores.get((*block, strand)) for block in blocks)
            colours = [_UNSCORED if s is None else rgb(shade("exon", s)) for s in found]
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
        _base_axis(axes, view[0] + 0.5, view[1] + 0.5)
        shades = ListedColormap([rgb(shade("exon", score)) for score in np.linspace(0, 1, 50)])
        key = axes.inset_axes((1.01, 0, 0.012, 1))
        axes.figure.colorbar(ScalarMappable(Normalize(0, 1), shades), key, label="cassette score")

    return Panel(max(0.2 * len(shown), 1.1), title, draw)


def sites_panel(view: tuple[int, int], sites: list[dict[str, Any]]) -> Panel:
    def draw(axes: Axes) -> None:
        for strand, colour in (("+", RED), ("-", BLUE)):
            found = [(site["end"], site["score"]) for site in sites if site["strand"] == strand]
            if found:
                x, y = zip(*found, strict=True)
                axes.vlines(x, 0, y, [rgb(colour)], lw=0.8)
                axes.plot(x, y, "o", color=rgb(colour), ms=3, label=f"{strand} strand")
        if len(axes.lines) > 1:
            axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
        axes.set(ylim=(0, 1.05), ylabel="probability")
        _base_axis(axes, view[0] + 0.5, view[1] + 0.5)

    return Panel(1.0, "Branchpoints", draw)


def bases_panel(
    title: str,
    places: range,
    bases: str,
    probabilities: np.ndarray,
    label: str,
    shaded: Sequence[tuple[int, int, str]] = (),
) -> Panel:
    """`shaded` lists the first place, last place and colour of stretches to mark."""

    def draw(axes: Axes) -> None:
        for first, last, colour in shaded:
            axes.axvspan(first - 0.5, last + 0.5, color=colour, lw=0, zorder=0)
        axes.bar(places, np.maximum(probabilities, 0), 0.8, color=rgb(RED))
        size = min(10.0, 950 / len(places))
        labelled_from = max(0.1, np.sort(probabilities)[-3:][0])
        for place, base, probability in zip(places, bases, probabilities, strict=True):
            colour = BASE_COLOURS.get(base, "#777777")
            axes.text(
                place,
                -0.12,
                base,
                color=colour,
                ha="center",
                va="center",
                size=size,
                family="monospace",
                weight="bold",
            )
            if probability >= labelled_from:
                axes.text(place, probability + 0.03, f"{probability:.2f}", ha="center", size=7)
        axes.set(ylim=(-0.25, 1.15), yticks=(0, 0.5, 1), ylabel="probability", xlabel=label)
        _base_axis(axes, places[0] - 0.5 * places.step, places[-1] + 0.5 * places.step)

    return Panel(1.2, title, draw)


def _base_axis(axes: Axes, left: float, right: float) -> None:
    axes.set_xlim(left, right)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
