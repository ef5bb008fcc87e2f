"""Labelled elements, as `fit` receives them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from spliceanno.contract.batch import Batch


@dataclass(frozen=True)
class Examples:
    """A batch and its labels."""

    batch: Batch
    labels: np.ndarray
    """Booleans: one per element, or one per element and offset."""
    offsets: range | None = None
    """What the columns of per-position labels stand for."""
    extra: Batch | None = None
    """The rows of `--extra`: a second table, whose columns the predictor reads for itself."""

    def __len__(self) -> int:
        return len(self.batch)

    def take(self, rows: np.ndarray) -> Examples:
        return replace(self, batch=self.batch.take(rows), labels=self.labels[rows])
