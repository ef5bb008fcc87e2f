"""Labelled sequences in a table, as examples for a predictor."""

import re

import numpy as np
import pyarrow as pa

from spliceanno.contract.batch import Batch
from spliceanno.contract.examples import Examples
from spliceanno.contract.predictor import Predictor
from spliceanno.errors import bad_line
from spliceanno.inputs.files import PathLike
from spliceanno.inputs.records import NOT_A_BASE, Records
from spliceanno.inputs.tables import Table, read_table, whole_number

_SPLITS = {"train": "train", "training": "train", "valid": "valid", "validation": "valid"}
_SPLITS |= {"val": "valid", "test": "test", "testing": "test"}
_MISSING = ("", "na", "n/a", "nan", "null", "none", ".", "-")
_NOT_A_BASE = re.compile(NOT_A_BASE)


def table_examples(path: PathLike, predictor: Predictor) -> Examples:
    label = "label" if predictor.offsets is None else "offsets"
    table = read_table(path, [*_sequence_columns(predictor), label])
    batch = _batch(table, predictor)
    if predictor.offsets is None:
        return Examples(batch, class_labels(table, "label", predictor))
    labels = np.zeros((len(batch), len(predictor.offsets)), bool)
    for row, sites in enumerate(batch.column("offsets")):
        for site in sites:
            if site in predictor.offsets:
                labels[row, site - predictor.offsets.start] = True
    return Examples(batch, labels, predictor.offsets)


def table_batch(path: PathLike, predictor: Predictor) -> Batch:
    return _batch(read_table(path, _sequence_columns(predictor)), predictor)


def class_labels(table: Table, column: str, predictor: Predictor) -> np.ndarray:
    no, yes = predictor.classes or ("0", "1")
    truth = {
        no.lower(): False,
        "0": False,
        "false": False,
        yes.lower(): True,
        "1": True,
        "true": True,
    }
    return np.array(table.parsed(column, lambda cell: truth[cell.lower()], f"{yes} or {no}"))


def _sequence_columns(predictor: Predictor) -> list[str]:
    return ["sequence"] if predictor.element == "intron" else ["upstream", "exon", "downstream"]


def _batch(table: Table, predictor: Predictor) -> Batch:
    names = _sequence_columns(predictor)
    parts = [table.parsed(name, _bases, "DNA") for name in names]
    records = Records(pa.array(map("".join, zip(*parts, strict=True))), str(table.path))
    columns = {name: _column(table, name) for name in table.columns if name not in names}
    if predictor.element == "exon":
        upstream, exon = (np.fromiter(map(len, part), np.int64) for part in parts[:2])
        return records.batch("exon", upstream, upstream + exon, columns)
    # The sequence may be only the intron's end, and coordinates then tell its length.
    length = records.lengths
    if {"start", "end"} <= columns.keys():
        length = np.maximum(length, columns["end"] - columns["start"])
    for row, sites in enumerate(columns.get("offsets", ())):
        if sites and min(sites) < -records.lengths[row]:
            raise bad_line(
                table.path, table.lines[row], f"offset {min(sites)} is before the sequence."
            )
    return records.batch("intron", records.lengths - length, records.lengths, columns)


def _column(table: Table, name: str) -> np.ndarray:
    if name in ("start", "end"):
        return np.array(table.parsed(name, whole_number, "a whole number"))
    if name.endswith("_intron_length"):
        return np.array(table.parsed(name, _length, "a whole number above 0, or empty"))
    if name == "inclusion":
        return np.array(table.parsed(name, _share, "a number from 0 to 1, or empty"))
    if name == "split":
        return np.array(
            table.parsed(name, lambda cell: _SPLITS[cell.lower()], "train, valid or test")
        )
    if name == "offsets":
        expected = "negative whole numbers, as in -25,-24, where -1 is the intron's last base"
        return np.fromiter(table.parsed(name, _offsets, expected), object)
    return np.array(table.columns[name], object)


def _bases(cell: str) -> str:
    if not cell or _NOT_A_BASE.search(cell):
        raise ValueError(cell)
    return cell


def _length(cell: str) -> float:
    if cell.lower() in _MISSING:
        return np.nan
    if (length := whole_number(cell)) < 1:
        raise ValueError(cell)
    return length


def _share(cell: str) -> float:
    if cell.lower() in _MISSING:
        return np.nan
    share = float(cell.replace(",", ".").rstrip("% ")) / (100 if cell.endswith("%") else 1)
    if not 0 <= share <= 1:
        raise ValueError(cell)
    return share


def _offsets(cell: str) -> tuple[int, ...]:
    numbers = re.split(r"[,;|\s]+", cell.replace("\N{MINUS SIGN}", "-").strip("[] ,"))
    sites = tuple(whole_number(number) for number in numbers if number)
    if any(site >= 0 for site in sites):
        raise ValueError(cell)
    return sites
