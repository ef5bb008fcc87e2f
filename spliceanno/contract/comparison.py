"""How a predictor's scores before and after an allele become fields of a VCF."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from spliceanno.contract.change import Change
from spliceanno.contract.columns import Column
from spliceanno.contract.element_set import SITES
from spliceanno.contract.look import CloseUp
from spliceanno.contract.scoring import scores_of
from spliceanno.contract.shapes import shape_of

if TYPE_CHECKING:
    from spliceanno.contract.predictor import Predictor


class Comparison:
    """The default: the score on the variant minus that on the reference.

    Subclass it, and name the subclass as a predictor's `comparison`.
    """

    columns: Sequence[Column] = (
        Column("delta", float, "The score on the variant minus that on the reference"),
        Column("ref_score", float, "The score on the reference"),
        Column("alt_score", float, "The score on the variant"),
    )
    """What `compare` gives for each allele and element. The first ranks an allele's elements."""
    fields: Mapping[str, str] = {"{}_DELTA": "delta"}
    """INFO fields with one value per ALT, and their columns. `{}` is the predictor's name."""
    details = "{}_DETAILS"
    """The INFO field that lists all columns for every allele and element."""
    names: Sequence[str] = ("genes", "transcripts", "element", "strand")
    """What tells the elements apart there; `element` is its place, or that of its splice site."""
    out_of_reach = "out_of_reach"
    """What the counts call an allele that changes nothing that the predictor reads."""
    needs_whole_sites = False
    """If set, an allele that alters any splice site's dinucleotide is flagged, and not compared."""
    takes_symbolic_deletions = False
    canonical_first = False

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        if not shape_of(predictor).has_rows and self.columns is Comparison.columns:
            self.columns = (Column("score", float, predictor.score_description),)
            self.fields = {"{}": "score"}

    def scores(self, batch: Any, column: str = "score") -> np.ndarray:
        """The predictor's, with NaN where it has none."""
        return scores_of(self.predictor, batch, [column]).values[column]

    def compare(self, change: Change) -> dict[str, Any]:
        """A value per element for each of `columns`. Per-position scores count by their best."""
        shape = shape_of(self.predictor)
        if not shape.has_rows:
            return {"score": self.scores(change)}
        before, after = (
            np.array(
                [shape.best(self.scores(view), view) for view in shape.views(batch).values()], float
            )
            for batch in (change.before, change.after)
        )
        most_changed = (
            np.nan_to_num(np.abs(after - before), nan=-1).argmax(axis=0),
            np.arange(len(change)),
        )
        before, after = before[most_changed], after[most_changed]
        return {"delta": np.round(after - before, 5) + 0, "ref_score": before, "alt_score": after}

    def close_up(self, change: Change) -> CloseUp:
        """What `plot` draws of a change of one element."""
        predictor = self.predictor
        if predictor.offsets is None:
            site = min(SITES, key=lambda site: abs(change.stretch(site).start[0]))
            middle = int(change.stretch(site).start[0])
            return CloseUp(site, range(middle - 40, middle + 40), {}, {})
        offsets = range(min(predictor.offsets.start, -10), max(predictor.offsets.stop, 10))
        margins = (predictor.offsets.start - offsets.start, offsets.stop - predictor.offsets.stop)
        before, after = (
            {"score": np.pad(self.scores(batch)[0], margins, constant_values=np.nan)}
            for batch in (change.before, change.after)
        )
        return CloseUp(predictor.anchor, offsets, before, after)

    def rank(self, values: np.ndarray) -> np.ndarray:
        """Of the first column: which of an allele's elements speaks for it."""
        return np.abs(values)

    def field_name(self, pattern: str) -> str:
        return pattern.format(re.sub(r"\W", "_", self.predictor.name).upper())
