"""The base class of feature plugins."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from spliceanno.contract.batch import Batch
from spliceanno.contract.examples import Examples
from spliceanno.contract.plugin import Plugin


class Feature(Plugin):
    """Turns a batch of introns or exons into named columns of numbers."""

    kind = "feature"
    columns: Sequence[str]
    cross_fit: ClassVar[bool] = False
    """Set where `fit` could memorise rows: a predictor then trains on out-of-fold values."""

    def fit(self, examples: Examples) -> None:
        """Learn from labelled elements, into attributes whose names end in `_`."""

    def transform(self, batch: Batch) -> np.ndarray:
        """One row per element and one column per name in `columns`."""
        raise NotImplementedError("a feature must define transform(batch)")

    @classmethod
    def learns(cls) -> bool:
        return cls.fit is not Feature.fit

    @cached_property
    def fingerprint(self) -> str:
        return self.digest()

    def checked_fit(self, examples: Examples) -> None:
        vars(self).pop("fingerprint", None)
        with self.blamed():
            self.fit(examples)

    def checked_transform(self, batch: Batch) -> np.ndarray:
        with self.blamed():
            return self.checked(self.transform(batch), (len(batch), len(self.columns)))
