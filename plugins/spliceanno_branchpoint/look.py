"""Branchpoints in the report: where they lie, and their motif."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from spliceanno import Look, Track

_LOGO_SITES = 5000
_LOGO = range(-5, 4)
_BASE_COLOURS = ("#109648", "#255c99", "#e8a200", "#d62839")


class BranchpointLook(Look):
    colour = (178, 24, 43)
    score_label = "probability"
    listed = ("offset", "base")

    def charts(self, track: Track, bases: Callable[..., np.ndarray]) -> dict[str, Any]:
        best = np.flatnonzero(track["rank"] == 1)
        around = bases(best[:: len(best) // _LOGO_SITES + 1], _LOGO.start, _LOGO.stop)
        return {
            "Where each intron's best site lies": partial(self._distances, track["offset"][best]),
            "The motif around the best sites": partial(_logo, around),
        }

    def _distances(self, offsets: np.ndarray, axes: Any) -> None:
        axes.bar(
            *np.unique(offsets, return_counts=True), width=0.9, color=np.divide(self.colour, 255)
        )
        axes.set(xlabel="offset from the 3' splice site (nt)", ylabel="introns")


def _logo(codes: np.ndarray, axes: Any) -> None:
    from matplotlib.font_manager import FontProperties
    from matplotlib.patches import PathPatch
    from matplotlib.textpath import TextPath
    from matplotlib.transforms import Affine2D

    counts = np.stack([(codes == base).sum(axis=0) for base in range(4)], axis=1) + 1e-9
    shares = counts / counts.sum(axis=1, keepdims=True)
    heights = shares * (2 + (shares * np.log2(shares)).sum(axis=1, keepdims=True))
    bold = FontProperties(family="DejaVu Sans", weight="bold")
    for place, column in zip(_LOGO, heights, strict=True):
        bottom = 0.0
        for base in np.argsort(column):
            glyph = TextPath((0, 0), "ACGT"[base], size=1, prop=bold)
            box = glyph.get_extents()
            fit = Affine2D().translate(-box.x0, -box.y0)
            fit.scale(0.92 / box.width, column[base] / box.height).translate(place - 0.46, bottom)
            axes.add_patch(PathPatch(fit.transform_path(glyph), lw=0, fc=_BASE_COLOURS[base]))
            bottom += column[base]
    axes.set(xlim=(_LOGO[0] - 0.6, _LOGO[-1] + 0.6), ylim=(0, 2), xticks=_LOGO)
    axes.set(xlabel="position from the branch base", ylabel="bits")
