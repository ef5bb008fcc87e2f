"""Labelled elements, as `fit` receives them."""

from __future__ import annotations

import numpy as np

from spliceanno.arrays import offsets_of, ranges
from spliceanno.contract.batch import Batch


class Examples:
    """A batch and its labels, which have the shape of the predictor's scores."""

    def __init__(
        self,
        batch: Batch,
        labels: np.ndarray,
        offsets: range | None = None,
        extra: Batch | None = None,
        grades: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        self.batch, self.labels = batch, labels
        self.offsets = offsets
        """What the columns of per-position labels stand for."""
        self.extra = extra
        """The rows of `--extra`: a second table, whose columns the predictor reads for itself."""
        self.grades = labels if grades is None else grades
        """The labels as numbers from 0 to 1, where the user's are finer than yes or no."""
        self.weights = np.ones(len(batch)) if weights is None else weights

    def __len__(self) -> int:
        return len(self.batch)

    def take(self, rows: np.ndarray) -> Examples:
        cells = rows
        if len(self.labels) != len(self):  # one label per base
            cells = ranges(offsets_of(self.batch.length)[:-1][rows], self.batch.length[rows])
        labels, grades, weights = self.labels[cells], self.grades[cells], self.weights[rows]
        return Examples(self.batch.take(rows), labels, self.offsets, self.extra, grades, weights)
