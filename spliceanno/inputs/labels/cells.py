"""What the cells of a table of labels may hold."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from spliceanno.inputs.tables import Table, whole_number

MISSING = ("", "na", "n/a", "nan", "null", "none", ".", "-")
_UNLABELLED = (*MISSING, "unknown", "intermediate")
_SPLITS = {"train": "train", "training": "train", "valid": "valid", "validation": "valid"}
_SPLITS |= {"val": "valid", "test": "test", "testing": "test", "overlap": "overlap"}
_YES_OR_NO = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}


def grades(table: Table, column: str, classes: tuple[str, str] | None) -> np.ndarray:
    """0 for the first class, 1 for the second, a number between them, or NaN."""
    no, yes = classes or ("0", "1")
    words = dict.fromkeys(_UNLABELLED, np.nan) | _YES_OR_NO | {no.lower(): 0.0, yes.lower(): 1.0}

    def grade(cell: str) -> float:
        return words[cell.lower()] if cell.lower() in words else share(cell)

    return np.array(table.parsed(column, grade, f"{yes}, {no}, or a number from 0 to 1"))


def typed_column(table: Table, name: str) -> np.ndarray:
    """Columns that the engine or a bundled plugin reads have a type; all others stay text."""
    if name == "offsets":
        expected = "whole numbers, as in -25,-24, where -1 is the intron's last base"
        return np.fromiter(table.parsed(name, _offsets, expected), object)
    kind = "intron length" if name.endswith("_intron_length") else name
    if kind not in _TYPED:
        return np.array(table.columns[name], object)
    return np.array(table.parsed(name, *_TYPED[kind]))


def number(cell: str) -> float:
    if cell.lower() in MISSING:
        return np.nan
    return float(cell.replace(",", ".").rstrip("% ")) / (100 if cell.endswith("%") else 1)


def _within(
    lowest: float, highest: float, parse: Callable[[str], float] = number
) -> Callable[[str], float]:
    def checked(cell: str) -> float:
        value = np.nan if cell.lower() in MISSING else parse(cell)
        if value < lowest or value > highest:
            raise ValueError(cell)
        return value

    return checked


share = _within(0, 1)


def _offsets(cell: str) -> tuple[int, ...]:
    numbers = re.split(r"[,;|\s]+", cell.replace("\N{MINUS SIGN}", "-").strip("[] ,"))
    return tuple(whole_number(number) for number in numbers if number)


def _yes_or_no(cell: str) -> float:
    if cell.lower() == "unknown":  # as our own tracks write it
        return np.nan
    return _YES_OR_NO[cell.lower()] if cell.lower() in _YES_OR_NO else share(cell)


_TYPED: dict[str, tuple[Callable[[str], Any], str]] = {
    "start": (whole_number, "a whole number"),
    "end": (whole_number, "a whole number"),
    "intron length": (_within(1, np.inf, whole_number), "a whole number above 0, or empty"),
    "inclusion": (share, "a number from 0 to 1, or empty"),
    "weight": (_within(0, 1e300), "a number from 0 up"),
    "wholly_coding": (_yes_or_no, "true, false or empty"),
    "coding": (_yes_or_no, "true, false or empty"),
    "split": (lambda cell: _SPLITS[cell.lower()], "train, valid or test"),
}
