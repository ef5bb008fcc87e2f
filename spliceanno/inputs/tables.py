"""Tables as people save them: any common separator, letter case, empty rows, a title on top."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import TypeVar

from spliceanno.errors import InputError, bad_line, some_of
from spliceanno.inputs.files import PathLike, read_text, warn_of_cut

T = TypeVar("T")
_SEPARATORS = "\t,;| "
_HEADER_WITHIN = 50


@dataclass(frozen=True)
class Table:
    path: PathLike
    lines: list[int]
    columns: dict[str, list[str]]

    def parsed(self, name: str, parse: Callable[[str], T], expected: str) -> list[T]:
        values = []
        for line, cell in zip(self.lines, self.columns[name], strict=True):
            try:
                values.append(parse(cell))
            except (ValueError, KeyError):
                problem = f"{name} is {cell[:60]!r}; it must be {expected}."
                raise bad_line(self.path, line, problem) from None
        return values


def whole_number(cell: str) -> int:
    """`-25`, or `-25.0` as a spreadsheet writes it; `1.234` could be either of two numbers."""
    if not re.fullmatch(r"[-+]?\d{1,11}(\.00?)?|\d(\.\d+)?[eE]\+0?\d", cell) or float(cell) % 1:
        raise ValueError(cell)
    return int(float(cell))


def read_table(path: PathLike, required: Collection[str]) -> Table:
    """A table whose header has the required columns."""
    text = _text(path)
    for separator in _SEPARATORS:
        rows = _rows(path, text, separator)
        for _, (line, cells) in zip(range(_HEADER_WITHIN), rows, strict=False):
            names = [re.sub(r"[\s-]+", "_", cell.lstrip("# ").lower()) for cell in cells]
            if set(required) <= set(names):
                if repeated := {name for name in names if name and names.count(name) > 1}:
                    raise bad_line(path, line, f"the header repeats {some_of(sorted(repeated))}.")
                return _collect(path, names, (row for row in rows if row[1] != cells))
    raise InputError(
        f"{path} has no header with the columns {', '.join(required)}. "
        "For a BED file of labels, pass --genome and --annotation."
    )


def read_bed(path: PathLike) -> Table:
    """`chrom start end`, and `name score strand` where the file has them."""
    text = _text(path)
    for separator in _SEPARATORS:
        rows = [
            row for row in _rows(path, text, separator) if row[1][0] not in ("track", "browser")
        ]
        first = next((i for i, (_, cells) in enumerate(rows) if _is_bed_row(cells)), None)
        if first is not None:
            for line, cells in rows[:first]:
                if len(cells) > 2 and re.match(r"\d", cells[1]):
                    raise bad_line(path, line, "start and end must be whole numbers.")
            names = ["chrom", "start", "end", "name", "score", "strand"][: len(rows[first][1])]
            return _collect(path, names, ((line, cells[:6]) for line, cells in rows[first:]))
    raise InputError(f"{path} has no BED row: chrom, start and end, separated by tabs.")


def _text(path: PathLike) -> str:
    text = read_text(path)
    if text and not text.endswith("\n"):
        warn_of_cut(path)
    return text


def _is_bed_row(cells: list[str]) -> bool:
    return len(cells) > 2 and all(re.fullmatch(r"\d[\d.eE+]*", cell) for cell in cells[1:3])


def _rows(path: PathLike, text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), 1 << 24))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield reader.line_num, cells
    except csv.Error as error:
        raise bad_line(path, reader.line_num, f"{error}.") from error


def _collect(path: PathLike, names: list[str], rows: Iterator[tuple[int, list[str]]]) -> Table:
    width = max(i for i, name in enumerate(names) if name) + 1
    lines, kept = [], []
    for line, cells in rows:
        if cells[0].startswith("#"):
            continue
        if any(cells[len(names) :]) or any("\n" in cell for cell in cells):
            raise bad_line(
                path, line, f"the row does not split into {width} columns. Check quotes."
            )
        lines.append(line)
        kept.append(cells[:width] + [""] * (width - len(cells)))
    if not kept:
        raise InputError(f"{path} has a header and no rows.")
    columns = zip(names, zip(*kept, strict=True), strict=False)
    return Table(path, lines, {name: list(cells) for name, cells in columns if name})
