"""Introns of the minor spliceosome: telling them, and placing their branchpoints."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spliceanno import A, Batch, C, Column, Examples, G, Predictor, T
from spliceanno_branchpoint.base import MODELS
from spliceanno_shared.arithmetic import counts_by_column, logistic, look_up, shares
from spliceanno_shared.spliceosomal import not_spliceosomal

FALSE_CALLS = 1 / 2000
_DONOR, _END = 12, 50
_SEED, _BRANCH = "NTTCCTTAACNN", 8
FIRST_OFFSET = _BRANCH - _END
_OTHER_A = 0.3
"""The A before the usual one of TCCTTAAC branches too, this much less often."""


class IntronType(Predictor):
    """U2 or U12, from the donor's first 12 nt and the minor spliceosome's branchpoint motif."""

    name = "intron-type"
    element = "intron"
    track = None
    model_file = MODELS / "intron-type.model"
    default = True
    classes = ("U2", "U12")
    score_description = "0.5 or more for U12, which one U2 intron in 2,000 reaches"
    columns = (Column("intron_type", str, "U2 or U12: the spliceosome that removes the intron"),)
    thread_safe = True

    def fit(self, examples: Examples) -> None:
        from sklearn.linear_model import LogisticRegression

        batch, is_minor = examples.batch, examples.labels
        self.donor_ = _log_odds(counts_by_column(_donors(batch)[is_minor], 4))
        self._learn_motif(batch.take(is_minor))
        self.lowest_donor_ = np.quantile(self._donor_points(batch)[is_minor], 0.001)
        inputs = self._inputs(batch)
        fitted = LogisticRegression(max_iter=1000).fit(inputs, is_minor)
        self.weights_ = fitted.coef_[0]
        self.bias_ = -np.quantile(inputs[~is_minor] @ self.weights_, 1 - FALSE_CALLS)

    def _learn_motif(self, introns: Batch) -> None:
        words = _words(introns)
        seed = [[7 if base == letter else 1 for base in "ACGT"] for letter in _SEED]
        self.motif_, self.distance_ = _log_odds(np.array(seed)), shares(np.ones(words.shape[1]))
        for _ in range(6):
            odds = self._site_odds(introns)
            weights = odds / (odds.sum(axis=1, keepdims=True) + 0.05)
            each = np.broadcast_to(weights[..., None], words.shape)
            self.motif_ = _log_odds(counts_by_column(words.reshape(-1, len(_SEED)), 4, each))
            self.distance_ = shares(weights.sum(axis=0) + 2)

    def predict(self, batch: Batch) -> np.ndarray:
        # The donor alone rules out 97 introns in 100.
        scores, rows = np.zeros(len(batch)), self._donor_points(batch) >= self.lowest_donor_
        scores[rows] = logistic(self._inputs(batch.take(rows)) @ self.weights_ + self.bias_)
        return scores

    def describe(self, batch: Batch, offsets: np.ndarray | None) -> dict[str, Any]:
        scores = self.scores(batch)
        types = np.array([*self.classes, None], object)
        return {"intron_type": types[np.where(np.isnan(scores), 2, scores >= self.threshold)]}

    def unscorable(self, batch: Batch) -> dict[str, np.ndarray]:
        is_unknown = _donors(batch)[:, :6].max(axis=1) > T
        return not_spliceosomal(batch) | {"unknown_bases": is_unknown}

    def branchpoints(self, introns: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Of U12 introns, from FIRST_OFFSET on: each base's probability, and its strength."""
        odds = self._site_odds(introns)
        odds = odds + _OTHER_A * np.pad(odds[:, 1:], ((0, 0), (0, 1)))
        odds *= _words(introns)[:, :, _BRANCH] == A
        odds = np.pad(odds, ((0, 0), (0, len(_SEED) - _BRANCH - 1)))
        return odds / (odds.sum(axis=1, keepdims=True) + 0.05), odds / (odds + 1)

    def _donor_points(self, batch: Batch) -> np.ndarray:
        return look_up(self.donor_, _donors(batch)).sum(axis=1)

    def _site_odds(self, introns: Batch) -> np.ndarray:
        return np.exp(look_up(self.motif_, _words(introns)).sum(axis=2)) * self.distance_

    def _inputs(self, batch: Batch) -> np.ndarray:
        end = _end(batch)
        bases = np.hstack([_donors(batch), end[:, -4:]])
        one_hot = (bases[:, :, None] == np.arange(4)).reshape(len(batch), 4 * bases.shape[1])
        site = np.log(self._site_odds(batch).sum(axis=1) + 1e-3)
        content = [np.isin(end[:, -20:-4], (C, T)), end == T, np.isin(end, (C, G))]
        motifs = [self._donor_points(batch) / 4, site / 3, np.maximum(site, 0) / 3]
        return np.column_stack([one_hot, *motifs, *(part.mean(axis=1) for part in content)])


def _donors(introns: Batch) -> np.ndarray:
    return introns.window("donor", 0, _DONOR, clip=True, lenient=True)


def _end(introns: Batch) -> np.ndarray:
    return introns.window("acceptor", -_END, 0, clip=True, lenient=True)


def _words(introns: Batch) -> np.ndarray:
    """By intron, place and position in the motif."""
    return sliding_window_view(_end(introns), len(_SEED), axis=1)


def _log_odds(counts: np.ndarray) -> np.ndarray:
    """By position and base code. An unknown base counts against."""
    return np.pad(np.log(4 * shares(counts + 0.5)), ((0, 0), (0, 2)), constant_values=-1)
