"""What an assay's measured effects add to its labels: finer grades, and a score for each word."""

from typing import NamedTuple

import numpy as np

from spliceanno import Examples, InputError, kmers
from spliceanno_risk.signals import LONGEST_NEW, Signals
from spliceanno_shared.word_tables import prefixes, ridge

WORD = 6
_NO_WORD = 4**WORD
_PENALTY = 1000
_IN_A_SITE = 3
"""So many bases at an exon's ends belong to its splice sites."""


def falls(examples: Examples) -> np.ndarray:
    """From -1 to 1, where 1 is the mean fall of a study's disruptive alleles; NaN if unknown."""
    change, found = examples.batch, np.full(len(examples), np.nan)
    if "effect" not in change:
        return found
    effect = change.column("effect")
    study = change.column("study").astype(str) if "study" in change else np.zeros(len(change))
    for name in np.unique(study):
        rows = (study == name) & ~np.isnan(effect)
        disruptive = effect[rows & examples.labels]
        if len(disruptive) and disruptive.mean() >= 0:
            raise InputError(
                "`effect` must be negative for less inclusion, and its mean over the disruptive "
                f"alleles is {disruptive.mean():.2g}. Change its sign, or leave it out."
            )
        if len(disruptive):
            found[rows] = np.clip(effect[rows] / disruptive[disruptive < 0].mean(), -1, 1)
    return found


class ExonWords(NamedTuple):
    """By allele, the words that overlap it, if it lies well inside the exon."""

    before: np.ndarray
    after: np.ndarray

    @classmethod
    def of(cls, signals: Signals) -> "ExonWords":
        start, stop, _ = signals.stretch["acceptor"]
        depth = np.minimum(signals.distance["acceptor"], -1 - signals.distance["donor"])
        places = np.arange(1 - WORD, LONGEST_NEW)
        versions = signals.bases(places[0], places[-1] + WORD)
        found = []
        for codes, length in zip(versions, (stop - start, signals.new_length), strict=True):
            counts = (depth >= _IN_A_SITE)[:, None] & (places < length[:, None])
            found.append(np.where(counts, kmers(codes, WORD), _NO_WORD))
        return cls(*found)

    def take(self, rows: np.ndarray) -> "ExonWords":
        return ExonWords(self.before[rows], self.after[rows])

    def table(self, target: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """How making each word goes with the target, where that is known."""
        from scipy import sparse

        rows = ~np.isnan(target) & (np.minimum(*self).min(axis=1) < _NO_WORD)
        if not rows.any():
            return np.zeros(_NO_WORD + 1)
        row = np.repeat(np.arange(rows.sum()), self.before.shape[1])
        before, after = (
            sparse.csr_array((np.ones(len(row)), (row, words.ravel())), (rows.sum(), _NO_WORD + 1))
            for words in self.take(rows)
        )
        parts = prefixes(WORD, {2: 0.3, 3: 0.5, 4: 0.7, 5: 0.8, 6: 1})
        return ridge(
            after - before, parts, target[rows], _PENALTY, weights[rows] / weights[rows].mean()
        )

    def effect(self, table: np.ndarray) -> np.ndarray:
        return table.take(self.after).sum(axis=1) - table.take(self.before).sum(axis=1)
