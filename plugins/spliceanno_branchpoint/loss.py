"""What an allele does to the branchpoints of one intron: `BP_LOSS` and `BP_DETAILS`."""

from typing import Any

import numpy as np

from spliceanno import Change, Column, Comparison
from spliceanno_shared.branch_hits import what_was_hit


class BranchpointLoss(Comparison):
    columns = (
        Column(
            "loss",
            float,
            "The intron's best branchpoint probability on the reference minus that on the variant",
        ),
        Column("ref_position", int, "The best branchpoint before, counted from 1"),
        Column("ref_offset", int, "Its offset from the 3' splice site"),
        Column("ref_score", float, "That base's probability"),
        Column("alt_position", int, "The best branchpoint after; empty for an inserted base"),
        Column("alt_offset", int, "Its offset from the 3' splice site"),
        Column("alt_score", float, "That base's probability"),
        Column("largest_gain", float, "The greatest rise in probability at any one base"),
        Column("gain_position", int, "That base, counted from 1"),
        Column("hits_branch_base", int, "1 if the allele changes the reference's best branch base"),
        Column("hits_minus_2", int, "1 if it changes the base two before that"),
        Column("new_ag", int, "1 if there are more AGs between that base and the splice site"),
    )
    fields = {"BP_LOSS": "loss"}  # noqa: RUF012
    details = "BP_DETAILS"
    out_of_reach = "outside_branchpoint_regions"
    needs_whole_sites = True

    def rank(self, values: np.ndarray) -> np.ndarray:
        return values

    def compare(self, change: Change) -> dict[str, Any]:
        assert self.predictor.offsets is not None
        offsets, rows = np.array(self.predictor.offsets), np.arange(len(change))
        before, after = self.scores(change.before), self.scores(change.after)
        origin = change.origin("acceptor", offsets)
        gains = after - scores_at(before, origin - offsets[0])
        best, alt_best, most = (np.fmax(v, -np.inf).argmax(axis=1) for v in (before, after, gains))
        ref_score, alt_score, gain = before[rows, best], after[rows, alt_best], gains[rows, most]
        return {
            "loss": np.round(ref_score.astype(float) - alt_score, 5) + 0,
            "ref_position": change.position("acceptor", offsets[best]),
            "ref_offset": offsets[best],
            "ref_score": ref_score,
            "alt_position": change.position("acceptor", origin[rows, alt_best]),
            "alt_offset": offsets[alt_best],
            "alt_score": alt_score,
            "largest_gain": np.round(np.maximum(gain, 0).astype(float), 5),
            "gain_position": change.position(
                "acceptor", np.where(gain > 0, origin[rows, most], np.nan)
            ),
        } | what_was_hit(change, offsets[best], first=offsets[0] - 2)


def scores_at(scores: np.ndarray, column: np.ndarray) -> np.ndarray:
    """0 for an inserted base, and for one that had no score."""
    was_scored = (column >= 0) & (column < scores.shape[1])
    found = np.take_along_axis(scores, np.where(was_scored, column, 0).astype(int), axis=1)
    return np.where(was_scored, np.nan_to_num(found), 0)
