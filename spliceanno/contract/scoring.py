"""A predictor's checked scores for a batch, each computed once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from spliceanno.arrays import filled, sorted_set
from spliceanno.contract.batch import Batch
from spliceanno.contract.columns import numbers
from spliceanno.contract.feature import check_element
from spliceanno.contract.plugin import blamed, identity
from spliceanno.contract.shapes import Shape, shape_of

if TYPE_CHECKING:
    from spliceanno.contract.predictor import Predictor

NO_NEIGHBOUR = "no_such_neighbour"


class Scores(NamedTuple):
    values: dict[str, np.ndarray]
    """`score` and whatever else `predict` gave. A missing number is NaN."""
    reason: np.ndarray
    """Why an element has no score, or empty."""

    @property
    def score(self) -> np.ndarray:
        return self.values["score"]

    def skipped(self) -> Counter[str]:
        return Counter(self.reason[self.reason != ""].tolist())

    @staticmethod
    def joined(parts: list[Scores]) -> Scores:
        if len(parts) == 1:
            return parts[0]
        values = {name: np.concatenate([p.values[name] for p in parts]) for name in parts[0].values}
        return Scores(values, np.concatenate([part.reason for part in parts]))


class _Known:
    """The scores so far of one predictor on one set of elements."""

    def __init__(self, count: int) -> None:
        self.slot = np.full(count, -1)
        self.lengths = np.empty(0, np.int64)
        self.parts: list[Scores] = []

    def add(self, batch: Batch, scores: Scores) -> None:
        self.slot[batch.rows] = len(self.lengths) + np.arange(len(batch))
        self.lengths = np.append(self.lengths, batch.length)
        self.parts.append(scores)

    def recall(self, batch: Batch, shape: Shape, names: Collection[str] | None) -> Scores:
        self.parts = [known := Scores.joined(self.parts)]
        slots = self.slot[batch.rows[batch.present]]
        reason = filled(len(batch), NO_NEIGHBOUR)
        reason[batch.present] = known.reason[slots]
        values = {
            name: shape.recall(known.values[name], self.lengths, slots, batch.present)
            for name in names or known.values
        }
        return Scores(values, reason)


def scores_of(predictor: Predictor, batch: Batch, names: Collection[str] | None = None) -> Scores:
    """`names` are the values wanted, if not all."""
    check_element(predictor, batch)
    shape = shape_of(predictor)
    units = shape.units(batch)
    if not shape.is_remembered:
        return units.cached(_score_parts, predictor, identity(predictor))
    key = (units.elements, identity(predictor))
    if (known := units.scope.scores.get(key)) is None:
        known = units.scope.scores[key] = _Known(len(units.elements))
    rows = units.rows[units.present]
    new = sorted_set(rows[known.slot[rows] < 0])
    if len(new) or not known.parts:
        # The batch itself, where that will do: it may hold features' values already.
        fresh = (
            units if len(new) == len(units) else Batch(units.elements, units.scope, new, units.path)
        )
        for part in fresh.parts():
            known.add(part, _score(predictor, shape, part))
    return known.recall(units, shape, names)


def _score_parts(batch: Batch, predictor: Predictor, state: object) -> Scores:
    return Scores.joined([_score(predictor, shape_of(predictor), part) for part in batch.parts()])


def _score(predictor: Predictor, shape: Shape, batch: Batch) -> Scores:
    with blamed(predictor):
        result = predictor.predict(batch)
        values = {**result} if isinstance(result, Mapping) else {"score": result}
        if "score" not in values:
            raise ValueError("it returned a dict without `score`")
        scores = numbers(values["score"], shape.of_scores(batch))
        # What only decides whether to score is not in a variant's reach.
        readings = set(batch.scope.readings)
        reasons = {
            name: numbers(mask, (len(batch),)).astype(bool)
            for name, mask in predictor.unscorable(batch).items()
        }
        blank, reasons = shape.blank(batch, reasons)
        batch.scope.readings.intersection_update(readings)
        _check_scores(np.where(blank, 0, scores), predictor)
        values = {name: _blanked(np.asarray(array), blank) for name, array in values.items()}
    values["score"] = _blanked(scores.astype(np.result_type(scores.dtype, 1.0), copy=False), blank)
    reason = filled(len(batch), "")
    for name, mask in reversed(reasons.items()):
        reason[mask] = name
    return Scores(values, reason)


def _check_scores(scores: np.ndarray, predictor: Predictor) -> None:
    lowest, highest = scores.min(initial=0), scores.max(initial=0)
    if not np.isfinite([lowest, highest]).all():
        raise ValueError("it returned NaN or an infinite value for what it did not call unscorable")
    if predictor.score_range is None and (lowest < 0 or highest > 1):
        raise ValueError(
            "it returned scores outside 0 to 1. Give probabilities, or a `score_range`"
        )


def _blanked(values: np.ndarray, blank: np.ndarray) -> np.ndarray:
    if values.shape[: blank.ndim] != blank.shape:
        raise ValueError(f"it returned shape {values.shape} where {blank.shape} is needed")
    if not blank.any():
        return values
    is_number = values.dtype.kind in "biuf"
    values = values.astype(np.result_type(values.dtype, 1.0) if is_number else object)
    values[blank] = np.nan if is_number else None
    return values
