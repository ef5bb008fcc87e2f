"""The ninth cell of rows as the GFF3 specification wants it, with all that it said."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import (
    distinct,
    encode,
    joined_runs,
    offsets_of,
    ranges,
    run_starts,
    to_numpy,
)
from spliceanno.outputs.cells import concatenated
from spliceanno.outputs.merged.valid_cells import escaped_id

_GTF_PAIR = re.compile(rb'([^\s;"]+)(?: +(?:"([^"]*)"|([^;"]*[^;" ])))?')
_RESERVED = dict.fromkeys(
    b"ID Name Alias Parent Derives_from Note Dbxref Ontology_term".split(), b".*"
)
_RESERVED |= {b"Target": rb"(\S+ \d+ \d+( [-+])?,?)+", b"Is_circular": b"true"}
_RESERVED |= {b"Gap": rb"([MIDFR]\d+ ?)+"}
"""The names that may start with a capital, and what their values must be."""


class Attributes:
    """Row `_row[i]` has pair `_pair[i]`. Rows repeat their pairs, and each is mended only once."""

    def __init__(self, cells: pa.Array, is_gff3: bool) -> None:
        self._rows = len(cells)
        row, piece, pieces = _pieces(cells, is_gff3)
        mended = [_pairs(text, is_gff3) for text in pieces]
        counts = np.array(list(map(len, mended)), np.int64)
        self._row = np.repeat(row, counts[piece])
        self._pair = ranges(offsets_of(counts)[piece], counts[piece])
        names, self._values = (
            pa.array([pair[side] for pairs in mended for pair in pairs], pa.binary())
            for side in range(2)
        )
        self._name, self._names = encode(names)

    def pop(self, name: bytes) -> pa.Array:
        """Each row's values, with commas between; null where it has none."""
        is_named = to_numpy(pc.equal(self._names, name))[self._name][self._pair]
        values = self._joined(self._values.take(self._pair[is_named]), self._row[is_named], b",")
        self._row, self._pair = self._row[~is_named], self._pair[~is_named]
        return pc.if_else(pc.equal(values, b""), None, values)

    def text(self) -> pa.Array:
        """`;name=value` for each pair. A repeated name gets a list, at its first place."""
        first, group = distinct(self._row * len(self._names) + self._name[self._pair])
        order = np.argsort(first[group], kind="stable")
        names = self._names.take(self._name)
        opening = concatenated(b";", names, b"=", self._values, separator=b"")
        further = concatenated(b",", self._values, separator=b"")
        form = self._pair[order] + len(opening) * ~run_starts(group[order])
        return self._joined(pa.concat_arrays([opening, further]).take(form), self._row, b"")

    def _joined(self, texts: pa.Array, row: np.ndarray, separator: bytes) -> pa.Array:
        return joined_runs(texts, offsets_of(np.bincount(row, minlength=self._rows)), separator)


def _pieces(cells: pa.Array, is_gff3: bool) -> tuple[np.ndarray, np.ndarray, list[bytes]]:
    """The text between semicolons: each piece's row and entry, and the distinct entries."""
    split = pc.split_pattern(cells, ";")
    row, (piece, pieces) = to_numpy(pc.list_parent_indices(split)), encode(split.flatten())
    if is_gff3:
        return row, piece, pieces.to_pylist()
    # A GTF row with a semicolon inside quotes stays in one piece.
    is_open = to_numpy(pc.count_substring(pieces, '"')) % 2 == 1
    stays_whole = np.bincount(row[is_open[piece]], minlength=len(cells)) > 0
    piece = np.where(stays_whole[row], len(pieces) + np.cumsum(stays_whole)[row] - 1, piece)
    kept = ~stays_whole[row] | run_starts(row)
    return row[kept], piece[kept], pieces.to_pylist() + cells.filter(stays_whole).to_pylist()


def _pairs(text: bytes, is_gff3: bool) -> list[tuple[bytes, bytes]]:
    if is_gff3:
        name, _, value = text.strip().partition(b"=")
        said = [(name.strip(), value)]
    else:
        said = [(name, quoted or bare) for name, quoted, bare in _GTF_PAIR.findall(text)]
    return [_valid(name, value, is_gff3) for name, value in said if value or name not in b"."]


def _valid(name: bytes, value: bytes, is_gff3: bool) -> tuple[bytes, bytes]:
    """A name without a value gets a full stop."""
    name, value = escaped_id(name, False) or b"note", escaped_id(value, is_gff3) or b"."
    if name[:1].isupper() and not (name in _RESERVED and re.fullmatch(_RESERVED[name], value)):
        name = name[:1].lower() + name[1:]
    return name, value
