"""Typed, described columns, and checking what a plugin puts in them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pyarrow as pa

from spliceanno.arrays import significant, to_numpy

SAFE_NAME = re.compile(r"[A-Za-z][\w+-]*", re.ASCII)
_ARROW_TYPES = {float: pa.float64(), int: pa.int64(), bool: pa.bool_(), str: pa.string()}


class Column(str):
    """A column's name, with its type (`float`, `int`, `bool` or `str`) and its description.

    NaN or None in such a column is a missing value.
    """

    type: Any
    description: str

    def __new__(cls, name: str, type: Any = float, description: str = "") -> Self:
        if type not in _ARROW_TYPES:
            raise TypeError(f"the type of column {name!r} must be float, int, bool or str")
        column = super().__new__(cls, name)
        column.type, column.description = type, " ".join(description.split())
        return column


def described(column: str) -> str:
    return getattr(column, "description", "") or column.replace("_", " ").capitalize()


def is_text(column: str) -> bool:
    return isinstance(column, Column) and column.type is str


def are_names(columns: Any) -> bool:
    """Whether this is a list of distinct names that every format can hold."""
    if isinstance(columns, str) or not all(isinstance(name, str) for name in columns):
        return False
    return len(set(columns)) == len(columns) and all(map(SAFE_NAME.fullmatch, columns))


def numbers(values: Any, shape: tuple[int, ...]) -> np.ndarray:
    """A ValueError unless these are numbers of this shape. What is masked or None becomes NaN."""
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(float), np.nan)
    values = np.asarray(values)
    if values.shape != shape:
        raise ValueError(f"it returned shape {values.shape} where {shape} is needed")
    if values.dtype.hasobject and not any(isinstance(value, str) for value in values.flat):
        values = values.astype(float)
    if values.dtype.kind not in "biuf":
        raise ValueError(f"it returned values of type {values.dtype}, not numbers")
    return values


def as_matrix(result: Any, columns: Sequence[str], rows: int) -> np.ndarray:
    """A matrix, or a dict by column, as one matrix: of objects if any column is text."""
    has_text = any(map(is_text, columns))
    if not isinstance(result, Mapping) and not has_text:
        matrix = numbers(result, (rows, len(columns)))
    else:
        parts = by_column(result, columns, rows)
        matrix = np.empty((rows, len(columns)), object if has_text else float)
        for number, values in enumerate(parts.values()):
            matrix[:, number] = to_numpy(values) if isinstance(values, pa.Array) else values
    if matrix.dtype.kind == "f" and not np.isfinite(matrix).all():
        for column, values in zip(columns, matrix.T, strict=True):
            _check_finite(values, column)
    return matrix


def by_column(result: Any, columns: Sequence[str], rows: int) -> dict[str, np.ndarray | pa.Array]:
    """Numbers as numpy, and text as arrow."""
    if not isinstance(result, Mapping):
        matrix = result if isinstance(result, np.ndarray) else np.array(result, object)
        if matrix.shape != (rows, len(columns)) and (rows or matrix.size):
            raise ValueError(
                f"it returned shape {matrix.shape} where {rows, len(columns)} is needed"
            )
        result = dict(zip(columns, matrix.reshape(rows, len(columns)).T, strict=True))
    if lacking := [column for column in columns if column not in result]:
        raise ValueError(f"it returned no column {lacking[0]!r}")
    found = {}
    for column in columns:
        if is_text(column):
            found[column] = _text(result[column], column, rows)
        else:
            found[column] = _check_finite(numbers(result[column], (rows,)), column)
    return found


def as_arrow(values: np.ndarray | pa.Array, column: str, digits: int = 6) -> pa.Array:
    """Checked values as a track holds them. A bare name has the type of its values."""
    if isinstance(values, pa.Array):
        return values
    kind = column.type if isinstance(column, Column) else float if values.dtype.kind == "f" else int
    missing = np.isnan(values) if values.dtype.kind == "f" else np.zeros(len(values), bool)
    values = np.where(missing, 0, values) if missing.any() else values
    if kind is int and values.dtype.kind == "f" and (values != np.rint(values)).any():
        raise ValueError(f"its column {column!r} is of whole numbers, and holds a fraction")
    values = significant(values, digits) if kind is float else values.astype(kind)
    return pa.array(values, _ARROW_TYPES[kind], missing if missing.any() else None)


def _text(values: Any, column: str, rows: int) -> pa.Array:
    try:
        if not isinstance(values, pa.Array):
            values = pa.array(values if len(values) else [], pa.string(), from_pandas=True)
        text = values.cast(pa.string())
    except (pa.ArrowException, TypeError) as error:
        raise ValueError(f"its column {column!r} must be text or None: {error}") from error
    if len(text) != rows:
        raise ValueError(f"it returned {len(text)} values of {column!r} where {rows} are needed")
    return text


def _check_finite(values: np.ndarray, column: str) -> np.ndarray:
    if values.dtype.kind == "f":
        faulty = np.isinf(values) if isinstance(column, Column) else ~np.isfinite(values)
        if faulty.any():
            raise ValueError(
                f"it returned NaN or an infinite value for {column!r}. "
                "NaN is a missing value only in a column that is declared as a Column"
            )
    return values
