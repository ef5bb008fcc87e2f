"""Sequences in a table, as a batch whose columns are the table's others."""

import re

import numpy as np
import pyarrow as pa

from spliceanno.contract.batch import Batch
from spliceanno.errors import bad_line
from spliceanno.inputs.labels.cells import grades, typed_column
from spliceanno.inputs.records import NOT_A_BASE, Records
from spliceanno.inputs.tables import Table

SEQUENCE_COLUMNS = {"intron": ["sequence"], "exon": ["upstream", "exon", "downstream"]}
_NOT_A_BASE = re.compile(NOT_A_BASE)


def table_batch(table: Table, element: str, classes: tuple[str, str] | None) -> Batch:
    names = SEQUENCE_COLUMNS[element]
    parts = [table.parsed(name, bases, "DNA") for name in names]
    columns = other_columns(table, names, classes)
    if element == "exon":
        return exon_batch(parts, columns, str(table.path))
    records = Records(pa.array(parts[0]), str(table.path))
    # The sequence may be only the intron's end, and coordinates then tell its length.
    length = records.lengths
    if {"start", "end"} <= columns.keys():
        length = np.maximum(length, columns["end"] - columns["start"])
    _check_offsets(table, columns.get("offsets", ()), records.lengths)
    return records.batch("intron", records.lengths - length, records.lengths, columns)


def exon_batch(parts: list[list[str]], columns: dict[str, np.ndarray], origin: str) -> Batch:
    """`parts` are the upstream flanks, the exons and the downstream flanks."""
    records = Records(pa.array(map("".join, zip(*parts, strict=True)), pa.string()), origin)
    upstream, exon = (np.fromiter(map(len, part), np.int64) for part in parts[:2])
    return records.batch("exon", upstream, upstream + exon, columns)


def other_columns(
    table: Table, taken: list[str], classes: tuple[str, str] | None
) -> dict[str, np.ndarray]:
    names = (name for name in table.columns if name not in taken)
    return {
        name: grades(table, name, classes) if name == "label" else typed_column(table, name)
        for name in names
    }


def bases(cell: str) -> str:
    if not cell or _NOT_A_BASE.search(cell):
        raise ValueError(cell)
    return cell


def _check_offsets(table: Table, offsets: np.ndarray | tuple[()], lengths: np.ndarray) -> None:
    for line, sites, length in zip(table.lines, offsets, lengths, strict=False):
        if sites and min(sites) < -length:
            raise bad_line(table.path, line, f"offset {min(sites)} is before the sequence.")
