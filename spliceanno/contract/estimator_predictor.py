"""A predictor around any scikit-learn estimator or pipeline."""

from typing import Any

import numpy as np

from spliceanno.contract.batch import Batch
from spliceanno.contract.examples import Examples
from spliceanno.contract.predictor import Predictor
from spliceanno.errors import UsageError


class EstimatorPredictor(Predictor):
    """One score per element from the features' columns: a classifier's, or a regressor's."""

    estimator_: Any

    def estimator(self) -> Any:
        """A new, unfitted estimator."""
        raise NotImplementedError("define estimator()")

    def fit(self, examples: Examples) -> None:
        from sklearn.base import is_classifier

        estimator, inputs = self.estimator(), self.fit_features(examples)
        targets, weights = examples.grades, examples.weights
        if is_classifier(estimator) and np.isin(targets, (0, 1)).all():
            targets = targets.astype(bool)
        elif is_classifier(estimator):
            # A graded row stands once in each class, with the weight of its grade.
            weights = np.append(weights * targets, weights * (1 - targets))
            inputs, targets = np.tile(inputs, (2, 1)), np.repeat([True, False], len(inputs))
            inputs, targets, weights = (
                column[weights > 0] for column in (inputs, targets, weights)
            )
        weighing = {} if (weights == 1).all() else {_weight_argument(estimator): weights}
        self.estimator_ = estimator.fit(inputs, targets, **weighing)

    def predict(self, batch: Batch) -> np.ndarray:
        from scipy.special import expit

        if not len(batch):
            return np.empty(0)
        estimator, inputs = self.estimator_, self.feature_values(batch)
        if hasattr(estimator, "predict_proba"):
            return estimator.predict_proba(inputs)[:, 1]
        if hasattr(estimator, "decision_function"):
            margin = estimator.decision_function(inputs)
            return margin if self.score_range else expit(margin)
        scores = estimator.predict(inputs)
        return scores if self.score_range else np.clip(scores, 0, 1)


def _weight_argument(estimator: Any) -> str:
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_argument(last)}"
    if not (has_fit_parameter(estimator, "sample_weight") or hasattr(estimator, "param_grid")):
        raise UsageError(f"{type(estimator).__name__} takes no graded or weighted labels.")
    return "sample_weight"
