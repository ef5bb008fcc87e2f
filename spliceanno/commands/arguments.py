"""Small conveniences that the public functions share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from spliceanno.errors import UsageError
from spliceanno.inputs.annotation.selection import Selection

Names = str | Iterable[str]


def listed(value: Any) -> list[Any]:
    """One value, or several, as a list."""
    if value is None:
        return []
    single = isinstance(value, str | Path | type) or not isinstance(value, Iterable)
    return [value] if single else list(value)


def words(value: Names | None) -> list[str]:
    """Like `listed`, and `a,b` is two."""
    return [word.strip() for text in listed(value) for word in text.split(",") if word.strip()]


def selection_of(
    region: Names, gene: Names, biotype: Names, tag: Names, attribute: Names
) -> Selection:
    return Selection(listed(region), words(gene), words(biotype), words(tag), listed(attribute))


def check_range(name: str, value: Any, lowest: float, highest: float = float("inf")) -> None:
    if value is not None and not lowest <= value <= highest:
        limits = f"{lowest} or more" if highest == float("inf") else f"from {lowest} to {highest}"
        raise UsageError(f"{name} must be {limits}, not {value}.")
