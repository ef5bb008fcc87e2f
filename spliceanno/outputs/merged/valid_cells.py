"""The first eight cells of rows, and ids, as the GFF3 specification wants them."""

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote_from_bytes

import pyarrow as pa

from spliceanno.arrays import encode
from spliceanno.outputs.cells import GFF3_CONTIG_SAFE
from spliceanno.outputs.merged.their_rows import Rows

_TO_ESCAPE_IN_GFF3 = re.compile(rb"[\x00-\x1f\x7f=]|%(?![0-9A-Fa-f]{2})")
_TO_ESCAPE_IN_GTF = re.compile(rb"[\x00-\x1f\x7f=%;,&]")
_TO_ESCAPE_IN_CONTIGS = re.compile(b"[^%s]" % re.escape(GFF3_CONTIG_SAFE + b"%"))
_NUMBER = re.compile(rb"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


class Cells(NamedTuple):
    contig: pa.Array
    source: pa.Array
    type: pa.Array
    start: pa.Array
    end: pa.Array
    score: pa.Array
    strand: pa.Array
    phase: pa.Array


def _escape(found: re.Match[bytes]) -> bytes:
    return quote_from_bytes(found[0], safe="").encode()


def escaped_id(name: bytes, is_gff3: bool) -> bytes:
    return (_TO_ESCAPE_IN_GFF3 if is_gff3 else _TO_ESCAPE_IN_GTF).sub(_escape, name)


def first_cells(rows: Rows) -> Cells:
    def mended(column: int, mend: Callable[[bytes], bytes]) -> pa.Array:
        code, cells = encode(rows.features.lines.field(rows.features.line, column))
        return pa.array([mend(cell.strip()) for cell in cells.to_pylist()], pa.binary()).take(code)

    start, end = (pa.array(at).cast(pa.string()).view(pa.binary()) for at in (rows.start, rows.end))
    return Cells(
        mended(0, lambda contig: _TO_ESCAPE_IN_CONTIGS.sub(_escape, contig)),
        mended(1, lambda source: source or b"."),
        mended(2, bytes),
        start,
        end,
        mended(5, lambda score: score if _NUMBER.fullmatch(score) else b"."),
        mended(6, lambda strand: strand if strand in (b"+", b"-", b"?") else b"."),
        mended(7, lambda phase: phase if phase in (b"0", b"1", b"2") else b"."),
    )
