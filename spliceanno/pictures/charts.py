"""The report's charts, as SVG."""

import io

import matplotlib
from matplotlib.figure import Figure

from spliceanno.contract.look import Chart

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


def as_svg(chart: Chart) -> str:
    with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
        figure = Figure(figsize=(4.6, 2.6))
        chart(figure.add_axes((0.15, 0.18, 0.82, 0.78)))
        no_metadata = dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(svg := io.StringIO(), format="svg", metadata=no_metadata)
    return "<svg" + svg.getvalue().partition("<svg")[2]
