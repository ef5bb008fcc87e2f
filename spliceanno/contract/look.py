"""How a predictor's track is shown: in browsers, in the report and in pictures."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from spliceanno.outputs.track import Track

Colour = tuple[int, int, int]
Chart = Callable[[Any], None]
"""Draws on a matplotlib `Axes`."""
BasesAround = Callable[[np.ndarray, int, int], np.ndarray]
"""For these rows of a track, base codes from one offset to another; 0 is a row's first base."""


class CloseUp(NamedTuple):
    """Scores to draw over the bases around one splice site, before and after an allele."""

    site: str
    offsets: range
    before: dict[str, np.ndarray]
    """By label: one score, or NaN, per offset."""
    after: dict[str, np.ndarray]


class Look:
    """Subclass it, and name the subclass as a predictor's `look`."""

    colour: Colour = (178, 24, 43)
    """Deepens with the score."""
    call_colours: tuple[Colour, Colour] = ((33, 102, 172), (217, 95, 2))
    """For a predictor with classes: below its threshold, and from there up."""
    score_label = "score"
    listed: Sequence[str] = ()
    """Columns for the report's table, beside the score and the call."""
    explanation: str | None = None
    """A text column to print with an element that is drawn on its own."""

    def charts(self, track: Track, bases: BasesAround) -> dict[str, Chart]:
        """The report's charts, by caption."""

        def scores(axes: Any) -> None:
            axes.hist(track["score"], bins=20, color=np.divide(self.colour, 255))
            axes.set(xlabel=self.score_label, ylabel="rows")

        return {"Scores": scores}

    def notable(self, track: Track) -> dict[str, np.ndarray]:
        """For a predictor without a track: rows of `introns` for the report to list, by caption."""
        return {}
