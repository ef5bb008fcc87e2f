"""The figures that the field reports."""

import numpy as np
from sklearn import metrics

TOP_K = (1, 2, 3, 5, 10)


def figures(labels: np.ndarray, scores: np.ndarray, called: np.ndarray) -> dict[str, float]:
    """Per-position scores are cut where F is best; elements count as the model called them."""
    truth, flat = labels.ravel(), scores.ravel()
    ranking = {
        "auc": metrics.roc_auc_score(truth, flat),
        "aupr": metrics.average_precision_score(truth, flat),
    }
    found = _of_positions(labels, scores) if labels.ndim == 2 else _of_elements(labels, called)
    return {name: round(float(value), 4) for name, value in (ranking | found).items()}


def _of_elements(labels: np.ndarray, called: np.ndarray) -> dict[str, float]:
    specificity, sensitivity = metrics.recall_score(labels, called, average=None)
    return {
        "sensitivity": sensitivity,
        "specificity": specificity,
        "accuracy": metrics.accuracy_score(labels, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(labels, called),
    }


def _of_positions(labels: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    cutoff, precision, recall = best_f(labels, scores)
    by_rank = np.take_along_axis(labels, np.argsort(-scores, axis=1, kind="stable"), axis=1)
    return {
        "recall": recall,
        "precision": precision,
        "accuracy": ((scores >= cutoff) == labels).mean(),
        "f": 2 * precision * recall / (precision + recall),
        "cutoff": cutoff,
        "top_1": by_rank[:, 0].mean(),
    } | {f"recall_in_top_{k}": by_rank[:, :k].sum() / labels.sum() for k in TOP_K}


def best_f(labels: np.ndarray, scores: np.ndarray) -> tuple[float, float, float]:
    """The cutoff with the best F-measure, and its precision and recall."""
    precision, recall, cutoffs = metrics.precision_recall_curve(labels.ravel(), scores.ravel())
    best = np.argmax((precision * recall / np.maximum(precision + recall, 1e-12))[:-1])
    return float(cutoffs[best]), float(precision[best]), float(recall[best])
