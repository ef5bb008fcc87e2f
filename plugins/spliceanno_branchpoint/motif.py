"""A branchpoint as a motif, at some distance from the acceptor, with a tract after it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from spliceanno import PAD, A, Batch, kmers
from spliceanno_shared.arithmetic import counts_by_column, logistic, look_up

MOTIF = range(-5, 3)
"""From the branch base."""
CENTRE = MOTIF.index(0)
TRACT = 10
"""So many bases after the motif."""
_DONOR, _ACCEPTOR = 4, 2
"""Bases at an intron's ends that are no part of a branchpoint."""
_WITH_A_SITE = 0.95
_STRENGTH_TRACT = 14
_SITES = 2
"""A human intron has about this many."""


class Ends:
    """The last bases of some introns, and their candidates: each A with room for the motif."""

    def __init__(self, introns: Batch, width: int, to_learn_from: bool = False) -> None:
        self.codes = introns.window("acceptor", -width, 0, clip=True, lenient=True).copy()
        self.length, self.width = introns.length, width
        short = np.flatnonzero(self.length < width + _DONOR)
        in_donor = np.arange(-width, 0) < _DONOR - self.length[short, None]
        self.codes[short] = np.where(in_donor, PAD, self.codes[short])
        self.codes[:, -_ACCEPTOR:] = PAD
        if to_learn_from:  # what all introns share far from the acceptor is a vector or a filler
            commonest = counts_by_column(self.codes[:, :-20], 4).max(axis=1)
            self.codes[:, np.flatnonzero(commonest > 0.9 * len(introns))] = PAD

        fours = kmers(self.codes, 4)
        left, right = fours[:, :-4], fours[:, 4:]
        is_candidate = (self.codes[:, CENTRE : 1 - MOTIF.stop] == A) & ((left | right) < 256)
        self.row, first = np.nonzero(is_candidate)
        self.halves = left[is_candidate], right[is_candidate]
        """Each candidate's motif, as two 4-mers."""
        self.column = first + CENTRE
        self.cell = self.row * width + self.column

    def __len__(self) -> int:
        return len(self.codes)

    @cached_property
    def pairs(self) -> np.ndarray:
        """Each base with the one before it."""
        return np.pad(kmers(self.codes, 2), ((0, 0), (1, 0)), constant_values=16)

    @cached_property
    def triples(self) -> np.ndarray:
        return np.pad(kmers(self.codes, 3), ((0, 0), (2, 0)), constant_values=64)

    def sums(self, values: np.ndarray, offsets: range) -> np.ndarray:
        """For each candidate: of the values by row and column, at these offsets from it."""
        running = np.zeros((len(self), self.width + 1), np.float32)
        np.cumsum(values, axis=1, out=running[:, 1:])
        at, room = self.cell + self.row, self.width - self.column
        return running.take(at + np.minimum(offsets.stop, room)) - running.take(at + offsets.start)

    def by_intron(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.row, values, len(self))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """The candidates' values by row and column, and 0 elsewhere."""
        matrix = np.zeros(self.codes.shape, np.float32)
        matrix.ravel()[self.cell] = values
        return matrix


class Motif(NamedTuple):
    bases: np.ndarray
    """Probabilities, by position of MOTIF and base."""
    distance: np.ndarray
    """Probabilities, by column of the window."""
    background: np.ndarray
    """Log-probabilities of a base that is in no motif, by column and triple."""
    tract: np.ndarray
    """Log-odds that a base is in the tract, by column and pair."""
    composition: np.ndarray
    """The bases' shares in the genome's introns, and in tracts."""
    evidence: np.ndarray
    """How much better introns hold the motif than its mirror image: nats each, and as a z-score."""

    def likelihood(self, ends: Ends) -> np.ndarray:
        """Of each candidate as a site, against none there. The distance is left out."""
        instead = ends.sums(look_up(self.background, ends.triples), MOTIF)
        tract = ends.sums(look_up(self.tract, ends.pairs), range(MOTIF.stop, MOTIF.stop + TRACT))
        return np.exp(word_sums(np.log(self.bases), ends) - instead + tract)

    def odds(self, ends: Ends, likelihood: np.ndarray) -> np.ndarray:
        """With the distance, as far as it fits into each intron."""
        within = np.cumsum(self.distance[::-1])
        room = within[np.clip(ends.length - _DONOR - len(MOTIF), 8, ends.width - 1)]
        return likelihood * self.distance[ends.column] / room[ends.row]

    def posterior(self, ends: Ends, odds: np.ndarray) -> np.ndarray:
        """That the candidate is its intron's one site."""
        return odds / (ends.by_intron(odds) + (1 - _WITH_A_SITE) / _WITH_A_SITE)[ends.row]

    def strength(self, introns: Batch, offsets: np.ndarray) -> np.ndarray:
        """Each site judged alone: by its motif and distance, and less if no tract follows it.

        A good tract adds nothing, or it would hide a poor motif.
        """
        width = len(self.distance)
        codes = introns.window("acceptor", -width + MOTIF.start, 0, clip=True, lenient=True)
        steps = np.arange(len(MOTIF) + _STRENGTH_TRACT)
        columns = offsets[:, None] + width + steps
        is_read = columns < codes.shape[1] - _ACCEPTOR
        around = np.where(is_read, np.take_along_axis(codes, columns * is_read, axis=1), PAD)
        anywhere, in_tracts = self.composition
        anywhere = (anywhere + anywhere[::-1]) / 2  # as on either strand of the genome
        tables = np.vstack([self.bases, np.tile(in_tracts, (_STRENGTH_TRACT, 1))])
        points = look_up(np.pad(np.log(tables / anywhere), ((0, 0), (0, 2))), around)
        motif, tract = points[:, : len(MOTIF)].sum(axis=1), points[:, len(MOTIF) :].sum(axis=1)
        return logistic(motif + np.log(_SITES * self.distance[offsets]) + np.minimum(tract, 0))

    @property
    def consensus(self) -> str:
        """The commonest bases: in upper case from 60%, in lower case from 38%, and else n."""
        letters = ["ACGT"[base] for base in self.bases.argmax(axis=1)]
        return "".join(
            letter if share >= 0.6 else letter.lower() if share >= 0.38 else "n"
            for letter, share in zip(letters, self.bases.max(axis=1), strict=True)
        )

    @property
    def usual_offset(self) -> int:
        smooth = np.convolve(self.distance, np.hanning(15), "same")
        return int(smooth.argmax()) - len(smooth)


def word_sums(table: np.ndarray, ends: Ends) -> np.ndarray:
    """For each candidate, the sum of a table by position of MOTIF and base."""
    left, right = (sum(np.ix_(*half), np.float32(0)).ravel() for half in np.split(table, 2))
    return left[ends.halves[0]] + right[ends.halves[1]]
