"""The published RBF SVM, trained by scikit-learn and scored from its support vectors."""

from collections.abc import Sequence

import numpy as np

from spliceanno import Batch, Examples
from spliceanno_cassette import paper_features
from spliceanno_cassette.base import MODELS, CassettePredictor, logistic

_ROWS_IN_CACHE = 16


class CassetteSVM(CassettePredictor):
    """The published RBF SVM over 16 features of the exon and 80 nt of each flank."""

    name = "cassette-svm"
    model_file = MODELS / "cassette-svm.model"
    feature_names = tuple(feature.name for feature in paper_features.FEATURES)

    def __init__(
        self,
        costs: Sequence[float] = (2**-1, 2**2, 2**5, 2**8),
        gammas: Sequence[float] = (2**-9, 2**-7, 2**-5, 2**-3),
    ) -> None:
        self.grid = {"C": np.ravel(costs), "gamma": np.ravel(gammas)}

    def fit(self, examples: Examples) -> None:
        from joblib import parallel_config
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict
        from sklearn.svm import SVC

        x, labels = self.learn_scale(self.fit_features(examples)), examples.labels
        folds = StratifiedKFold(5, shuffle=True, random_state=0)
        with parallel_config("threading", n_jobs=self.threads):
            search = GridSearchCV(
                SVC(class_weight="balanced"), self.grid, scoring="roc_auc", cv=folds
            )
            svm = search.fit(x, labels).best_estimator_
            unseen = cross_val_predict(svm, x, labels, cv=folds, method="decision_function")
        platt = LogisticRegression(class_weight="balanced").fit(unseen[:, None], labels)
        self.cost_, self.gamma_, self.vectors_ = svm.C, svm.gamma, svm.support_vectors_
        self.coefficients_, self.intercept_ = svm.dual_coef_[0], svm.intercept_[0]
        self.platt_ = np.array([platt.coef_[0, 0], platt.intercept_[0]])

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
