"""The published RBF SVM, trained by scikit-learn and scored from its support vectors."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

from spliceanno import Batch, Examples
from spliceanno_cassette import paper_features
from spliceanno_cassette.base import MODELS, CassettePredictor
from spliceanno_shared.arithmetic import logistic

SEARCH_ROWS = 2000
_ROWS_IN_CACHE = 16

log = logging.getLogger("spliceanno")


class CassetteSVM(CassettePredictor):
    """The published RBF SVM over 16 features of the exon and 80 nt of each flank."""

    name = "cassette-svm"
    model_file = MODELS / "cassette-svm.model"
    training_options = ("costs", "gammas")
    feature_names = tuple(feature.name for feature in paper_features.FEATURES)

    def __init__(
        self,
        costs: Sequence[float] = (2**-1, 2**2, 2**5, 2**8, 2**13),
        gammas: Sequence[float] = (2**-9, 2**-7, 2**-5, 2**-3),
    ) -> None:
        self.grid = {"C": np.ravel(costs), "gamma": np.ravel(gammas)}

    def fit(self, examples: Examples) -> None:
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import ParameterGrid
        from sklearn.svm import SVC

        x, labels = self.learn_scale(self.fit_features(examples)), examples.labels
        candidates = [SVC(class_weight="balanced", **point) for point in ParameterGrid(self.grid)]
        svm = self._best(candidates, x, labels)
        log.info("fitting C=%g, gamma=%g on %s rows", svm.C, svm.gamma, f"{len(x):,}")
        unseen = self._held_out_decisions(svm, x, labels)
        svm.fit(x, labels)
        platt = LogisticRegression(class_weight="balanced").fit(unseen[:, None], labels)
        self.cost_, self.gamma_, self.vectors_ = svm.C, svm.gamma, svm.support_vectors_
        self.coefficients_, self.intercept_ = svm.dual_coef_[0], svm.intercept_[0]
        self.platt_ = np.array([platt.coef_[0, 0], platt.intercept_[0]])

    def _best(self, candidates: list[Any], x: np.ndarray, labels: np.ndarray) -> Any:
        """By five-fold AUC. A fit costs the square of its rows or more, so a sample decides."""
        from sklearn.metrics import roc_auc_score
        from sklearn.utils import resample
        from tqdm import tqdm

        if len(x) > SEARCH_ROWS:
            sample = {"n_samples": SEARCH_ROWS, "replace": False, "stratify": labels}
            x, labels = resample(x, labels, random_state=0, **sample)
        log.info("trying %d settings on %s rows", len(candidates), f"{len(x):,}")
        aucs = [
            roc_auc_score(labels, self._held_out_decisions(svm, x, labels))
            for svm in tqdm(candidates, "searching", leave=False, disable=None)
        ]
        return candidates[np.argmax(aucs)]

    def _held_out_decisions(self, svm: Any, x: np.ndarray, labels: np.ndarray) -> np.ndarray:
        from joblib import parallel_config
        from sklearn.model_selection import StratifiedKFold, cross_val_predict

        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        with parallel_config("threading", n_jobs=self.threads):
            return cross_val_predict(svm, x, labels, cv=folds, method="decision_function")

    def decision(self, x: np.ndarray) -> np.ndarray:
        # -gamma |x - v|^2 as one matrix product, with the squared norms as two more columns.
        vectors = self.vectors_
        left = np.column_stack([2 * x, -(x**2).sum(axis=1), -np.ones(len(x))])
        right = self.gamma_ * np.vstack(
            [vectors.T, np.ones(len(vectors)), (vectors**2).sum(axis=1)]
        )
        sums = np.empty(len(x))
        for at in range(0, len(x), _ROWS_IN_CACHE):
            kernel = left[at : at + _ROWS_IN_CACHE] @ right
            sums[at : at + _ROWS_IN_CACHE] = np.exp(kernel, out=kernel) @ self.coefficients_
        return sums + self.intercept_

    def predict(self, batch: Batch) -> np.ndarray:
        slope, shift = self.platt_
        return logistic(slope * self.decision(self.scaled(self.feature_values(batch))) + shift)
