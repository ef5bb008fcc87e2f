"""The base class of feature plugins."""

from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from spliceanno.contract.batch import Batch
from spliceanno.contract.columns import as_matrix
from spliceanno.contract.examples import Examples
from spliceanno.contract.plugin import Plugin, blamed, broke, kind_of


class Feature(Plugin):
    """Turns a batch of introns or exons into named columns."""

    columns: Sequence[str]
    cross_fit: ClassVar[bool] = False
    """Set where `fit` could memorise rows: a predictor then trains on out-of-fold values."""

    def fit(self, examples: Examples) -> None:
        """Learn from labelled elements, into attributes whose names end in `_`."""

    def transform(self, batch: Batch) -> Any:
        """One row per element and one column per name in `columns`, or a dict by those names."""
        raise NotImplementedError("a feature must define transform(batch)")


def transformed(feature: Feature, batch: Batch) -> np.ndarray:
    check_element(feature, batch)
    with blamed(feature):
        return as_matrix(feature.transform(batch), feature.columns, len(batch))


def check_element(plugin: Plugin, batch: Batch) -> None:
    if batch.element != plugin.element:
        raise broke(
            plugin,
            f"this {kind_of(plugin)} takes {plugin.element}s, and was given {batch.element}s. "
            "A batch's `upstream`, `downstream` and `sites()` lead to other kinds",
        )
