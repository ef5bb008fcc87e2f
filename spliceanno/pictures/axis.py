"""Axes of positions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

_WIDEST_TO_SCALE = 5000
_KEPT_BESIDE_EXONS, _REST_OF_INTRON = 45, 40


class GenomeAxis:
    """In a wide view the middle of each intron shrinks, so that the exons stay apart."""

    def __init__(self, view: tuple[int, int], transcripts: list[dict[str, Any]]) -> None:
        self.view = view
        exons = {e for t in transcripts for e in zip(t["exon_starts"], t["exon_ends"], strict=True)}
        self.exons = sorted(exon for exon in exons if exon[1] > view[0] and exon[0] < view[1])
        real, drawn, reach = [float(view[0])], [0.0], view[0]
        for start, end in self.exons if view[1] - view[0] > _WIDEST_TO_SCALE else ():
            low, high = reach + _KEPT_BESIDE_EXONS, start - _KEPT_BESIDE_EXONS
            if high - low > _REST_OF_INTRON:
                drawn += [drawn[-1] + low - real[-1], drawn[-1] + low - real[-1] + _REST_OF_INTRON]
                real += [low, high]
            reach = max(reach, end)
        self.is_shortened = len(real) > 1
        self._drawn = np.array([*drawn, drawn[-1] + view[1] + 1 - real[-1]])
        self._real = np.array([*real, view[1] + 1])

    def share(self, position: Any) -> Any:
        """From 0 at the left edge to 1 at the right."""
        return np.interp(position, self._real, self._drawn / self._drawn[-1])

    def position(self, share: Any) -> Any:
        return np.interp(share, self._drawn / self._drawn[-1], self._real)

    def apply(self, axes: Axes) -> None:
        if self.is_shortened:
            axes.set_xscale("function", functions=(self.share, self.position))
        base_axis(axes, self.view[0] + 0.5, self.view[1] + 0.5)
        if self.is_shortened:
            axes.set_xticks(np.round(self.position(np.linspace(0.04, 0.96, 7))))


def base_axis(axes: Axes, left: float, right: float) -> None:
    axes.set_xlim(left, right)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
