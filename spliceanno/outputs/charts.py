"""The report's charts, as SVG."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from spliceanno.outputs.appearance import BLUE, ORANGE, RED

BASE_COLOURS = {"A": "#109648", "C": "#255c99", "G": "#e8a200", "T": "#d62839"}
STYLE = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,  # a `$` in a gene's name is text
    "svg.fonttype": "none",
    "svg.hashsalt": "spliceanno",
}


def rgb(colour: tuple[int, ...]) -> tuple[float, float, float]:
    return colour[0] / 255, colour[1] / 255, colour[2] / 255


@contextmanager
def _chart(svg: io.StringIO, x: str, y: str) -> Iterator[Axes]:
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(4.6, 2.6))
        axes = figure.add_axes((0.15, 0.18, 0.82, 0.78), xlabel=x, ylabel=y)
        yield axes
        figure.savefig(
            svg, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Format", "Type"])
        )


def _inline(svg: io.StringIO) -> str:
    return "<svg" + svg.getvalue().partition("<svg")[2]


def distances(offsets: np.ndarray) -> str:
    with _chart(svg := io.StringIO(), "offset from the 3' splice site (nt)", "introns") as axes:
        axes.bar(*np.unique(offsets, return_counts=True), width=0.9, color=rgb(RED))
    return _inline(svg)


def logo(codes: np.ndarray, first_offset: int) -> str:
    counts = np.stack([(codes == base).sum(axis=0) for base in range(4)], axis=1) + 1e-9
    shares = counts / counts.sum(axis=1, keepdims=True)
    heights = shares * (2 + (shares * np.log2(shares)).sum(axis=1, keepdims=True))
    bold = FontProperties(family="DejaVu Sans", weight="bold")
    with _chart(svg := io.StringIO(), "position from the branch base", "bits") as axes:
        for place, column in enumerate(heights, first_offset):
            bottom = 0.0
            for base in np.argsort(column):
                glyph = TextPath((0, 0), "ACGT"[base], size=1, prop=bold)
                box = glyph.get_extents()
                fit = Affine2D().translate(-box.x0, -box.y0)
                fit.scale(0.92 / box.width, column[base] / box.height).translate(
                    place - 0.46, bottom
                )
                axes.add_patch(
                    PathPatch(fit.transform_path(glyph), lw=0, fc=BASE_COLOURS["ACGT"[base]])
                )
                bottom += column[base]
        places = range(first_offset, first_offset + len(heights))
        axes.set(xlim=(places[0] - 0.6, places[-1] + 0.6), ylim=(0, 2), xticks=places)
    return _inline(svg)


def scores_by_skipping(scores: np.ndarray, skipped: np.ndarray) -> str:
    with _chart(svg := io.StringIO(), "score", "share of exons") as axes:
        for rows, colour, label in (
            (~skipped, BLUE, "never skipped"),
            (skipped, ORANGE, "skipped"),
        ):
            counts, edges = np.histogram(scores[rows], bins=20, range=(0, 1))
            label += f" in the annotation ({rows.sum():,})"
            shares = counts / max(rows.sum(), 1)
            axes.stairs(shares, edges, fill=True, alpha=0.55, color=rgb(colour), label=label)
        axes.margins(y=0.3)
        axes.legend(frameon=False, loc="upper center")
    return _inline(svg)
