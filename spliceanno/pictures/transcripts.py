"""The panel of transcripts."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize

from spliceanno.engine.lineup import TrackPlan
from spliceanno.inputs.annotation.parts import MINUS
from spliceanno.outputs.appearance import palette, shade_numbers
from spliceanno.pictures.axis import GenomeAxis
from spliceanno.pictures.locus import Locus, Row
from spliceanno.pictures.panels import Panel

MOST_TRANSCRIPTS = 40
_UNSCORED = "#b8b8b8"


def transcripts_panel(locus: Locus, axis: GenomeAxis) -> Panel:
    """Exons that have a call are shaded by their score. The first transcript's are numbered."""
    shown, title, plan = locus.transcripts[:MOST_TRANSCRIPTS], locus.title, locus.exon_plan
    if len(shown) < len(locus.transcripts):
        title += f" (the first {len(shown)} of {len(locus.transcripts):,} transcripts)"
    title += ", introns shortened" * axis.is_shortened
    exons, width = locus.exons, float(np.clip(len(axis.exons) / 6, 12, 24))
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
            blocks = np.array([transcript["exon_starts"], transcript["exon_ends"]]).T
            colours = [colour_of.get((a, b, strand), _UNSCORED) for a, b in blocks.tolist()]
            cds = np.clip(blocks, transcript["cds_start"] or 0, transcript["cds_end"] or 0)
            for parts, height in ((blocks, 0.36), (cds, 0.76)):
                rows = np.flatnonzero(parts[:, 1] > parts[:, 0])
                bars = [(start + 0.5, end - start) for start, end in parts[rows].tolist()]
                shades = [colours[at] for at in rows]
                axes.broken_barh(bars, (row - height / 2, height), fc=shades, ec=shades, lw=0.8)
        _number_exons(axes, shown[0], axis, width)
        labels = [
            " ".join([*t["gene"][:30].split(), t["transcript"][:24], "→← "[t["strand"]]])
            for t in shown
        ]
        axes.set_yticks(range(len(shown)), labels, fontsize=8)
        axes.set_ylim(max(len(shown), 1) - 0.4, -1.3)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axis.apply(axes)
        if plan:
            scale = ListedColormap(_colours(plan, np.linspace(*plan.layout.limits, 100)))
            key = axes.inset_axes((1.01, 0, 0.012, 1))
            axes.figure.colorbar(
                ScalarMappable(Normalize(*plan.layout.limits), scale),
                key,
                label=plan.look.score_label,
            )

    return Panel(max(0.2 * len(shown) + 0.2, 1.1), title, draw, width)


def _number_exons(axes: Axes, transcript: Row, axis: GenomeAxis, inches: float) -> None:
    """As many as have room."""
    middles = np.add(transcript["exon_starts"], transcript["exon_ends"]) / 2 + 0.5
    last = -np.inf
    for number, middle in enumerate(middles[:: -1 if transcript["strand"] == MINUS else 1], 1):
        at = axis.share(middle) * 0.75 * inches
        if axis.view[0] < middle < axis.view[1] and abs(at - last) > 0.06 * len(str(number)) + 0.03:
            axes.text(middle, -0.5, str(number), ha="center", va="bottom", size=7)
            last = at


def _colours(plan: TrackPlan, scores: np.ndarray) -> list[Any]:
    return list(np.divide(palette(plan.layout), 255)[shade_numbers(plan.layout, scores)])
