"""The mean of several small scikit-learn perceptrons, as one calibrated network of plain arrays."""

import warnings
from typing import Any, NamedTuple

import numpy as np

from spliceanno import Predictor

_ROWS_PER_STEP = 400
_ALWAYS_ON = 1000.0
"""With this bias a unit never reaches its ReLU, and so adds a linear term."""


class Lessons(NamedTuple):
    inputs: np.ndarray
    grades: np.ndarray
    weights: np.ndarray

    def take(self, rows: np.ndarray) -> "Lessons":
        return Lessons(*(column[rows] for column in self))

    def fit(self, classifier: Any) -> Any:
        """A graded row stands once in each class, with the weight of its grade."""
        weights = np.append(self.weights * self.grades, self.weights * (1 - self.grades))
        kept = np.flatnonzero(weights > 0)
        inputs, labels = self.inputs[kept % len(self.inputs)], kept < len(self.inputs)
        return classifier.fit(inputs, labels, sample_weight=weights[kept])


class Scaled(Predictor):
    def learn_scale(self, x: np.ndarray) -> np.ndarray:
        self.mean_, self.spread_ = x.mean(axis=0), x.std(axis=0)
        self.spread_[self.spread_ < 1e-12] = 1
        return self.scaled(x)

    def scaled(self, x: np.ndarray) -> np.ndarray:
        centred = x - self.mean_
        return np.divide(centred, self.spread_, out=centred)


class Perceptrons(Scaled):
    """All methods take scaled inputs."""

    def learn_networks(
        self, lessons: Lessons, fold: np.ndarray, units: int, penalty: float, steps: int
    ) -> np.ndarray:
        """One network without each fold. Returns each row's logit from the one that lacked it."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        lessons = lessons._replace(inputs=lessons.inputs.astype(np.float32))
        epochs = min(max(steps * _ROWS_PER_STEP // len(fold), 5), 200)
        logits, fitted = np.empty(len(fold)), []
        for seed, held_out in enumerate(np.unique(fold)):
            network = MLPClassifier(
                (units,),
                alpha=penalty,
                batch_size=min(_ROWS_PER_STEP, np.count_nonzero(fold != held_out)),
                max_iter=epochs,
                learning_rate_init=0.002,
                random_state=seed,
            )
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is meant
                fitted.append(lessons.take(fold != held_out).fit(network))
            (first, last), (first_bias, last_bias) = network.coefs_, network.intercepts_
            hidden = np.maximum(lessons.inputs[fold == held_out] @ first + first_bias, 0)
            logits[fold == held_out] = hidden @ last[:, 0] + last_bias[0]
        self.hidden_ = np.hstack([network.coefs_[0] for network in fitted], dtype=float)
        self.hidden_bias_ = np.hstack([network.intercepts_[0] for network in fitted], dtype=float)
        self.output_ = np.hstack([n.coefs_[1][:, 0] for n in fitted], dtype=float) / len(fitted)
        self.output_bias_ = np.mean([network.intercepts_[1] for network in fitted], dtype=float)
        return logits

    def calibrate(
        self, logits: np.ndarray, grades: np.ndarray, weights: np.ndarray
    ) -> tuple[float, float]:
        """Platt's method, on logits of rows that were not trained on. Returns slope and shift."""
        from sklearn.linear_model import LogisticRegression

        line = Lessons(logits[:, None], grades, weights).fit(LogisticRegression())
        self.rescale(line.coef_[0, 0], line.intercept_[0])
        return line.coef_[0, 0], line.intercept_[0]

    def rescale(self, slope: float, shift: float) -> None:
        self.output_, self.output_bias_ = slope * self.output_, slope * self.output_bias_ + shift

    def add_linear_term(self, weights: np.ndarray) -> None:
        self.hidden_ = np.column_stack([self.hidden_, weights])
        self.hidden_bias_ = np.append(self.hidden_bias_, _ALWAYS_ON)
        self.output_, self.output_bias_ = np.append(self.output_, 1), self.output_bias_ - _ALWAYS_ON

    def logits(self, x: np.ndarray) -> np.ndarray:
        return self.logits_from(x @ self.hidden_)

    def logits_from(self, moved: np.ndarray) -> np.ndarray:
        """`moved` is `x @ hidden_`: how far each unit's input lies from the average row's."""
        return self._active(moved) @ self.output_ + self.output_bias_

    def parts_of_logits(self, x: np.ndarray, moved: np.ndarray) -> np.ndarray:
        """An input's part is what it adds to the logit of the average row; they sum to the whole.

        Each unit counts with its mean slope between that row and this one (Shrikumar et al. 2017).
        """
        slopes = self._active(moved)
        slopes -= np.maximum(self.hidden_bias_, 0)
        with np.errstate(invalid="ignore"):
            slopes /= moved
        slopes[moved == 0] = 0
        parts = slopes @ (self.hidden_ * self.output_).T
        return np.multiply(parts, x, out=parts)

    def _active(self, moved: np.ndarray) -> np.ndarray:
        active = moved + self.hidden_bias_
        return np.maximum(active, 0, out=active)
