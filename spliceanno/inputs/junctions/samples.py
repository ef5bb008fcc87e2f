"""Which files of counts there are, and their groups: as given, or from sample sheets."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from spliceanno.errors import InputError, UsageError, bad_line
from spliceanno.inputs.annotation.tabular import layout_of
from spliceanno.inputs.files import open_bytes
from spliceanno.inputs.tables import read_table, table_text
from spliceanno.settings import PathLike

MOST_GROUPS = 100
_FILE_COLUMNS = ("file", "path", "junctions")


class Sample(NamedTuple):
    path: PathLike
    group: str = ""
    """Fit to be part of a column's name."""


def samples_of(paths: Sequence[PathLike]) -> list[Sample]:
    samples = [sample for path in paths for sample in _listed_in(path) or [Sample(path)]]
    seen: set[Path] = set()
    for sample in samples:
        if (path := Path(sample.path).resolve()) in seen:
            raise UsageError(f"{sample.path} is given twice, so its reads would count twice.")
        seen.add(path)
    if len({sample.group for sample in samples} - {""}) > MOST_GROUPS:
        raise UsageError(f"the samples are in over {MOST_GROUPS} groups, the limit.")
    return samples


def _listed_in(path: PathLike) -> list[Sample] | None:
    """None unless it is a sample sheet."""
    if not Path(path).is_file():  # a pipe can be read only once
        return None
    with open_bytes(path) as stream:
        head = stream.read(1 << 16)
    cells = set(re.split(r"[\s,;|\"#]+", head.decode("utf-8-sig", "replace").lower()))
    column = next((name for name in _FILE_COLUMNS if name in cells), None)
    if column is None or layout_of(head.replace(b"\r", b"\n")):
        return None
    sheet = read_table(path, table_text(path), [column], "A sample sheet needs that column.")
    groups = sheet.columns.get("group", [""] * len(sheet.lines))
    names = _column_names(groups, path)
    samples = []
    for line, file, group in zip(sheet.lines, sheet.columns[column], groups, strict=True):
        if not (found := Path(path).parent / file).is_file():
            raise bad_line(path, line, f"there is no file {found}. Paths start at the sheet.")
        samples.append(Sample(found, names[group]))
    return samples


def _column_names(groups: list[str], path: PathLike) -> dict[str, str]:
    """`Liver` and `liver` are one group, spelt as it first was."""
    spelt: dict[str, str] = {}
    names = {}
    for group in groups:
        names[group] = re.sub(r"\W", "_", spelt.setdefault(group.lower(), group), flags=re.ASCII)
    if len({name.lower() for name in names.values()}) < len(spelt):
        raise InputError(f"two groups of {path} differ only in signs. Use letters, digits and _.")
    return names
