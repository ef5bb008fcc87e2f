"""The 45 linear base predictors of Zhang et al. 2017, and their two ensembles.

Every base predictor is linear, so either ensemble folds into one matrix.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from spliceanno import Batch, Examples
from spliceanno_branchpoint.base import MODELS, BranchpointPredictor
from spliceanno_branchpoint.genetic import average_precision, evolve
from spliceanno_branchpoint.learners import LEARNERS, Moments
from spliceanno_branchpoint.profiles import WINDOW
from spliceanno_shared.arithmetic import logistic

PROFILES = ("sparse_profile", "dinucleotide_profile", "pwm_profile", "markov_profile")


class LinearBranchpoints(BranchpointPredictor):
    offsets = range(-50, -10)
    context = WINDOW
    feature_names: Sequence[str] = PROFILES
    weights_: np.ndarray
    bias_: np.ndarray

    def linear_scores(self, batch: Batch) -> np.ndarray:
        return self.feature_values(batch) @ self.weights_ + self.bias_

    def base_weights(self, x: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """By position, input column and base predictor. Added features join every subset."""
        owner = np.repeat(np.arange(len(self.features)), [len(f.columns) for f in self.features])
        moments, blocks = Moments.of(x, labels), []
        for size in range(1, len(PROFILES) + 1):
            for subset in combinations(range(len(PROFILES)), size):
                columns = np.flatnonzero(np.isin(owner, subset) | (owner >= len(PROFILES)))
                for learner in LEARNERS.values():
                    blocks.append(np.zeros_like(moments.xy))
                    blocks[-1][columns] = learner(moments.of_columns(columns))
        return np.ascontiguousarray(np.transpose(blocks))


class LREM(LinearBranchpoints):
    """Zhang et al. 2017: 45 linear predictors, stacked by a logistic regression per position."""

    name = "branchpoint-lrem"
    model_file = MODELS / "branchpoint-lrem.model"

    def fit(self, examples: Examples) -> None:
        from sklearn.linear_model import LogisticRegression

        x, labels = self.fit_features(examples), examples.labels
        base = self.base_weights(x, labels)
        centred = x - x.mean(axis=0)
        self.stacking_ = np.zeros((labels.shape[1], base.shape[2]))
        # A position with no site in the data keeps this smoothed share as its probability.
        intercept = np.log((labels.sum(axis=0) + 0.5) / ((~labels).sum(axis=0) + 0.5))
        for position in np.flatnonzero(labels.any(axis=0) & ~labels.all(axis=0)):
            scores = centred @ base[position]
            spread = np.maximum(scores.std(axis=0), 1e-12)
            stacker = LogisticRegression(solver="newton-cholesky")
            stacker.fit(scores / spread, labels[:, position])
            self.stacking_[position] = stacker.coef_[0] / spread
            intercept[position] = stacker.intercept_[0]
        self.weights_ = np.einsum("pcb,pb->cp", base, self.stacking_)
        self.bias_ = intercept - x.mean(axis=0) @ self.weights_

    def predict(self, batch: Batch) -> np.ndarray:
        return logistic(self.linear_scores(batch))


class Calibrated(LinearBranchpoints):
    """Least-squares scores are not probabilities, so a rising curve maps them to some."""

    def finish(self, x: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> None:
        from sklearn.isotonic import IsotonicRegression

        self.weights_, self.bias_ = weights, labels.mean(axis=0) - x.mean(axis=0) @ weights
        scores = (x @ weights + self.bias_).ravel()
        # One knot amid each step of the isotonic fit: the curve has no ties, and keeps the ranking.
        levels, step = np.unique(
            IsotonicRegression().fit_transform(scores, labels.ravel()), return_inverse=True
        )
        size = np.bincount(step)
        knots = [scores.min() - 1, *np.bincount(step, scores) / size, scores.max() + 1]
        self.curve_ = np.array([knots, [0, *(1e-6 + levels * (1 - 2e-3)), 1]])

    def predict(self, batch: Batch) -> np.ndarray:
        return np.interp(self.linear_scores(batch), *self.curve_)


class GAEM(Calibrated):
    """Zhang et al. 2017: 45 linear predictors, averaged with weights from a genetic algorithm."""

    name = "branchpoint-gaem"
    model_file = MODELS / "branchpoint-gaem.model"
    training_options = ("generations", "per_position")

    def __init__(self, generations: int = 100, per_position: bool = True) -> None:
        self.generations, self.per_position = generations, per_position

    def fit(self, examples: Examples) -> None:
        x, labels = self.fit_features(examples), examples.labels
        base = self.base_weights(x, labels)
        centred = x - x.mean(axis=0)
        shares = labels.mean(axis=0)
        scores = np.stack(
            [
                (centred @ block + share).T.astype(np.float32)
                for block, share in zip(base, shares, strict=True)
            ]
        )
        positives = np.flatnonzero(labels.T)

        def fitness(population: np.ndarray) -> np.ndarray:
            mixed = population.transpose(1, 0, 2).astype(np.float32) @ scores
            return np.array([average_precision(m.ravel(), positives) for m in mixed.swapaxes(0, 1)])

        shape = (len(base) if self.per_position else 1, base.shape[2])
        self.mixture_ = np.broadcast_to(
            evolve(fitness, shape, self.generations), base.shape[::2]
        ).copy()
        self.finish(x, labels, np.einsum("pcb,pb->cp", base, self.mixture_))


class BasePredictor(Calibrated):
    """Zhang et al. 2017: one base predictor, to train and compare; no model is bundled."""

    name = "branchpoint-linear"
    training_options = ("learner", "profiles")

    def __init__(self, learner: str = "pls", profiles: Sequence[str] | str = PROFILES) -> None:
        if learner not in LEARNERS:
            raise ValueError(f"learner must be one of {', '.join(LEARNERS)}")
        self.learner = LEARNERS[learner]
        self.feature_names = profiles.split(",") if isinstance(profiles, str) else profiles

    def fit(self, examples: Examples) -> None:
        x = self.fit_features(examples)
        self.finish(x, examples.labels, self.learner(Moments.of(x, examples.labels)))
