"""What every shape of output can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from spliceanno.arrays import with_gaps
from spliceanno.contract.bases import N
from spliceanno.contract.batch import Batch
from spliceanno.contract.examples import Examples
from spliceanno.contract.sources import Spans

if TYPE_CHECKING:
    from spliceanno.contract.predictor import Predictor

MOST_UNKNOWN = 0.1
Reasons = dict[str, np.ndarray]


class Rows(NamedTuple):
    """The rows of a track that a batch gives."""

    element: np.ndarray
    """Each row's place in the batch."""
    offset: np.ndarray | None
    start: np.ndarray
    end: np.ndarray
    columns: dict[str, Any]


class Marks(NamedTuple):
    """Rows of a BED file of labels, each paired with an element that it may label."""

    element: np.ndarray
    start: np.ndarray
    end: np.ndarray
    grade: np.ndarray


class Shape(ABC):
    is_per_position = False
    is_remembered = True
    has_rows = True
    label_column = "label"
    """Of a training table."""

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    @property
    def unit(self) -> str:
        """What is scored once: each `intron`, `exon`, `any exon`, `acceptor` or `donor`."""
        return self.predictor.element

    def units(self, batch: Batch) -> Batch:
        return batch

    def views(self, batch: Batch) -> dict[str, Batch]:
        """What it scores for these introns or exons, by a prefix for the columns' names."""
        return {"": batch} if batch.element == self.predictor.element else {}

    def recall(
        self, stored: np.ndarray, lengths: np.ndarray, slots: np.ndarray, present: np.ndarray
    ) -> np.ndarray:
        """The values of some of the stored elements, which have these lengths."""
        return with_gaps(stored[slots], present)

    def unknown_bases(self, batch: Batch) -> Reasons:
        if batch.element != "exon":
            return {}
        codes, offsets = batch.sequences()
        unknown = np.diff(np.searchsorted(np.flatnonzero(codes == N), offsets))
        return {"unknown_bases": unknown > MOST_UNKNOWN * batch.length}

    @abstractmethod
    def of_scores(self, batch: Batch) -> tuple[int, ...]: ...

    @abstractmethod
    def blank(self, batch: Batch, reasons: Reasons) -> tuple[np.ndarray, Reasons]:
        """Which scores do not count, and all reasons for which an element has none."""

    @abstractmethod
    def at(self, values: np.ndarray, batch: Batch, offsets: np.ndarray | None) -> np.ndarray:
        """One value per element."""

    @abstractmethod
    def best(self, scores: np.ndarray, batch: Batch) -> np.ndarray:
        """Each element's highest score."""

    @abstractmethod
    def rows(self, batch: Batch, scores: np.ndarray, min_score: float) -> Rows: ...

    @abstractmethod
    def declared_reach(self, batch: Batch) -> list[Spans]:
        """Bases that the scores depend on, whatever windows the predictor is seen to read."""

    @abstractmethod
    def labelled_stretch(self, batch: Batch) -> Spans:
        """Where a BED row must start to label each element."""

    @abstractmethod
    def from_marks(self, batch: Batch, marks: Marks) -> tuple[Examples, np.ndarray]:
        """The elements that have a label, and which marks gave one."""

    @abstractmethod
    def from_table(self, batch: Batch) -> Examples:
        """From the batch's column `label_column`."""

    @abstractmethod
    def figures(
        self, examples: Examples, scores: np.ndarray, called: np.ndarray
    ) -> dict[str, float]: ...

    def best_threshold(self, examples: Examples) -> float | None:
        """For a trained model that has set none."""
        return None


def ranking_figures(labels: np.ndarray, scores: np.ndarray) -> dict[str, float]:
    from sklearn import metrics

    return {
        "auc": metrics.roc_auc_score(labels.ravel(), scores.ravel()),
        "aupr": metrics.average_precision_score(labels.ravel(), scores.ravel()),
    }


def ranked_last(scores: np.ndarray) -> np.ndarray:
    """With a number under all the others for each missing score: -1, for probabilities."""
    return np.where(np.isnan(scores), np.nanmin(scores, initial=0) - 1, scores)
