"""What both predictors of alleles share, and the one that needs no labels."""

from typing import Any

import numpy as np

from spliceanno import Change, CloseUp, Column, Comparison, Predictor
from spliceanno_risk.causes import causes
from spliceanno_risk.places import places
from spliceanno_risk.signals import REACH, SITES, Signals

_WHY_AND_WHERE = (
    Column(
        "cause",
        str,
        "The signal that is lost or made, its offset from the nearer splice site, and its score "
        "before and after",
    ),
    Column("place", str, "The transcript, exon number and c. position; MANE or canonical first"),
)
_SHOWN = range(-40, 40)


class Changes(Comparison):
    columns = (
        Column(
            "change",
            float,
            "The largest fall of a splice site's or branchpoint's score, or rise of a new site's; "
            "no probability",
        ),
        *_WHY_AND_WHERE,
    )
    fields = {"SPLICE_CHANGE": "change", "SPLICE_CAUSE": "cause", "SPLICE_PLACE": "place"}  # noqa: RUF012
    details = "SPLICE_DETAILS"
    names = ("genes", "element", "strand")
    out_of_reach = "far_from_exons"
    takes_symbolic_deletions = True
    canonical_first = True
    predictor: "AllelePredictor"

    def compare(self, change: Change) -> dict[str, Any]:
        return {
            self.columns[0]: np.round(self.scores(change), 4),
            "cause": causes(self.predictor.signals(change)),
            "place": places(change),
        }

    def close_up(self, change: Change) -> CloseUp:
        """Every signal in view, from the allele to the nearer splice site if that is close."""
        signals = self.predictor.signals(change)
        site, offset = SITES[int(signals.is_nearer_donor[0])], int(signals.offset[0])
        middle = offset // 2 if abs(offset) < len(_SHOWN) - 20 else offset
        offsets = range(middle + _SHOWN.start, middle + _SHOWN.stop)
        before, after = (signals.along(b, site, offsets) for b in (change.before, change.after))
        return CloseUp(site, offsets, before, after)


class Risks(Changes):
    columns = (
        Column("risk", float, "The probability that the allele disrupts splicing"),
        *_WHY_AND_WHERE,
    )
    fields = {"SPLICE_RISK": "risk", "SPLICE_CAUSE": "cause", "SPLICE_PLACE": "place"}  # noqa: RUF012


class AllelePredictor(Predictor):
    """Its first two `needs` are the models of splice sites and of branchpoints."""

    element = "exon"
    track = None
    scores_per = "allele"
    context = range(-REACH, REACH)

    def signals(self, change: Change) -> Signals:
        return change.cached(Signals, *map(self.needed, self.needs[:2]))


class SpliceChanges(AllelePredictor):
    """How an allele changes splice sites and branchpoints, under the genome's own models."""

    name = "splice-changes"
    needs = ("splice-site-auto", "branchpoints")
    comparison = Changes
    score_description = Changes.columns[0].description
    threshold = 0.2

    def predict(self, change: Any) -> np.ndarray:
        signals = self.signals(change)
        changes = [-signals.own[site].as_probability().rise for site in SITES]
        changes += [signals.rival[site].as_probability().rise for site in SITES]
        changes += [-signals.branch.best.rise, *signals.altered.values()]
        return np.clip(np.max(changes, axis=0), 0, 1)
