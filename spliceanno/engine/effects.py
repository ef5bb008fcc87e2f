"""What an allele does to the branchpoints of one intron.

Everything is read off the edited sequence, never off the allele's spelling, so equivalent
spellings of an indel agree.
"""

from typing import NamedTuple

import numpy as np

from spliceanno.contract.bases import A, G, N
from spliceanno.contract.batch import Batch, Spans
from spliceanno.contract.predictor import Predictor
from spliceanno.engine.scoring import NO_SCORE, Scored, score
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.haplotypes import Edits, Haplotypes, reference_window

UNTOUCHED = "outside_branchpoint_regions"
_PROOF = 32
"""An indel leaves a splice site in place if this many exon bases still follow it."""


class Comparison(NamedTuple):
    """Offsets are the reference's, except `alt_offset`. Figures mean nothing beside a reason."""

    reason: np.ndarray
    ref_offset: np.ndarray
    ref_score: np.ndarray
    alt_offset: np.ndarray
    alt_origin: np.ndarray
    """Where the variant's best branchpoint lies in the reference; 0 if it is an inserted base."""
    alt_score: np.ndarray
    gain: np.ndarray
    gain_origin: np.ndarray
    hits_branch_base: np.ndarray
    hits_minus_2: np.ndarray
    new_ag: np.ndarray


class Effects:
    def __init__(self, predictor: Predictor, genome: Genome, edits: Edits, introns: Batch) -> None:
        assert predictor.offsets is not None
        self.offsets, self.genome, self.edits = predictor.offsets, genome, edits
        self.length, growth = edits.introns.end - edits.introns.start, edits.growth
        self.first = min(predictor.reach.start, self.offsets.start - 2)
        self.offset = np.arange(self.first, max(predictor.reach.stop, _PROOF))
        self.ref = reference_window(genome, edits.introns, self.first, len(self.offset))
        self.from_upstream, from_downstream = (
            Haplotypes(genome, edits, shift).window(self.first, len(self.offset))
            for shift in (0 * growth, growth)
        )
        in_reach = (self.offset >= np.maximum(predictor.reach.start, -self.length)[:, None]) & (
            self.offset < max(predictor.reach.stop, 0)
        )
        in_exon = ~((self.from_upstream != self.ref) & in_reach & (self.offset < 0)).any(axis=1)
        self.growth = np.where(in_exon, 0, growth)
        self.alt = np.where(in_exon[:, None], self.from_upstream, from_downstream)
        differs = self.alt != self.ref
        site = differs[:, -2 - self.first : _PROOF - self.first]
        altered = np.where(self.growth == 0, site[:, :2].any(axis=1), site.any(axis=1))

        self.reason = np.full(len(growth), "", object)
        self.reason[altered | self._donor_altered()] = "splice_site_altered"
        self.reason[~altered & ~(differs & in_reach).any(axis=1)] = UNTOUCHED
        # From here to the acceptor the intron is as it was.
        self.intact_from = -differs[:, : -self.first][:, ::-1].argmax(axis=1)
        length = np.maximum(self.length + self.growth, 1)
        spans = Spans(np.arange(len(growth)), -length, 0 * length, np.zeros(len(growth), bool))
        variant = introns.moved(Haplotypes(genome, edits, self.growth), spans)
        self.variant = score(predictor, variant)
        unknown = ((self.alt == N) & differs & (self.growth == 0)[:, None]).any(axis=1)
        self.reason = np.where(
            self.reason != "", self.reason, np.where(unknown, "unknown_bases", self.variant.reason)
        )

    def _donor_altered(self) -> np.ndarray:
        altered = self.length + self.growth < 4
        rows = np.flatnonzero(self.edits.start < 2 - self.length)
        first, edits = -self.length[rows] - _PROOF, self.edits.take(rows)
        before = reference_window(self.genome, edits.introns, first, _PROOF + 2)
        differs = Haplotypes(self.genome, edits, 0 * rows).window(first, _PROOF + 2) != before
        altered[rows] |= np.where(
            edits.growth == 0, differs[:, -2:].any(axis=1), differs.any(axis=1)
        )
        return altered

    def against(self, reference: Scored) -> Comparison:
        rows, scores = np.arange(len(self.ref)), self.variant.scores
        growth, intact_from = self.growth[:, None], self.intact_from[:, None]
        offset = np.arange(self.offsets.start, self.offsets.stop)
        origin = np.where(offset >= intact_from, offset, offset + growth)
        inserted = (offset < intact_from) & (origin >= intact_from)
        column = np.clip(origin - self.offsets.start, 0, len(offset) - 1)
        before = np.maximum(np.take_along_axis(reference.scores, column, axis=1), 0)
        before[inserted | (offset[column] != origin)] = 0
        origin[inserted] = 0
        gains = np.where(scores == NO_SCORE, -np.inf, scores - before)
        best, alt_best, most = reference.scores.argmax(1), scores.argmax(1), gains.argmax(1)

        branch = offset[best]
        moved = (self.growth != 0) & (branch < self.intact_from)
        branch_after = np.where(
            moved, np.minimum(branch - self.growth, self.intact_from - 1), branch
        )
        between = (self.growth != 0) & (branch - 2 < self.intact_from) & ~moved
        return Comparison(
            np.where(self.reason != "", self.reason, reference.reason),
            branch,
            reference.scores[rows, best],
            offset[alt_best],
            origin[rows, alt_best],
            scores[rows, alt_best],
            np.maximum(gains[rows, most], 0),
            np.where(gains[rows, most] > 0, origin[rows, most], 0),
            self._is_hit(branch),
            self._is_hit(branch - 2) | between,
            self._count_ag(self.alt, branch_after) > self._count_ag(self.ref, branch),
        )

    def _is_hit(self, offset: np.ndarray) -> np.ndarray:
        at = np.arange(len(offset)), offset - self.first
        deleted = offset >= self.intact_from + np.minimum(self.growth, 0)
        return (offset < self.intact_from) & (deleted | (self.from_upstream[at] != self.ref[at]))

    def _count_ag(self, codes: np.ndarray, branch: np.ndarray) -> np.ndarray:
        intron = codes[:, : -2 - self.first]
        is_ag = (intron[:, :-1] == A) & (intron[:, 1:] == G)
        return (is_ag & (self.offset[: is_ag.shape[1]] > branch[:, None])).sum(axis=1)
