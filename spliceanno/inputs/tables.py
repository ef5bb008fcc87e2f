"""Tables as people save them: any common separator, letter case, empty rows, a title on top."""

import csv
import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

from spliceanno.errors import InputError, bad_line, some_of
from spliceanno.inputs.files import read_text, warn_of_cut
from spliceanno.settings import PathLike

T = TypeVar("T")
_FIRST_LINES = 1 << 16
_BED_ROW = re.compile(r'(?m)^ *"?[^\s#,;|"]+"?( *[\t,;| ]) *"?\d[\d.eE+]*"?\1 *"?\d')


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


def table_text(path: PathLike) -> str:
    text = read_text(path)
    if text and not text.endswith("\n"):
        warn_of_cut(path)
    return text


def read_table(path: PathLike, text: str, required: Collection[str], advice: str = "") -> Table:
    """The header is the first line with the required columns, and its separator is the table's."""
    for line in text[:_FIRST_LINES].splitlines():
        separator = next((sign for sign in "\t,;|" if sign in line), " ")
        if set(required) <= set(_names(line.split(separator))):
            rows = _rows(path, text, separator)
            number, header = next(row for row in rows if set(required) <= set(_names(row[1])))
            names = _names(header)
            # rMATS has two columns named ID.
            if repeated := {n for at, n in enumerate(names) if n and n in names[:at]} - {"id"}:
                raise bad_line(path, number, f"the header repeats {some_of(sorted(repeated))}.")
            return _collect(path, names, (row for row in rows if row[1] != header))
    raise InputError(
        f"{path} has no header with the columns {', '.join(required)}. {advice}".strip()
    )


def read_bed(path: PathLike, text: str) -> Table:
    """`chrom start end`, and `name score strand` where the file has them."""
    if not (first_row := _BED_ROW.search(text)):
        raise InputError(f"{path} has no BED row: chrom, start and end, separated by tabs.")
    rows = (
        row for row in _rows(path, text, first_row[1][-1]) if row[1][0] not in ("track", "browser")
    )
    first = next(row for row in rows if len(row[1]) > 2 and re.match(r"\d", row[1][1]))
    names = ["chrom", "start", "end", "name", "score", "strand"][: len(first[1])]
    return _collect(path, names, ((line, cells[:6]) for line, cells in chain([first], rows)))


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s-]+", "_", cell.strip().strip('#" ').lower()) for cell in cells]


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
        if any(cells[len(names) :]) or "\n" in "".join(cells):
            raise bad_line(
                path, line, f"the row does not split into {width} columns. Check quotes."
            )
        lines.append(line)
        kept.append(cells[:width] + [""] * (width - len(cells)))
    if not kept:
        raise InputError(f"{path} has a header and no rows.")
    columns = zip(names, zip(*kept, strict=True), strict=False)
    return Table(path, lines, {name: list(cells) for name, cells in columns if name})
