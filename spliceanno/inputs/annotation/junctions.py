"""Junction files in place of an annotation: a BED of introns, BED12, or STAR's SJ.out.tab."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy
from spliceanno.inputs.annotation.attributes import as_text
from spliceanno.inputs.annotation.rows import (
    LONGEST_LINE,
    MINUS,
    PIECES,
    PLUS,
    TRANSCRIPT,
    UNSTRANDED,
    Parts,
    Rows,
)
from spliceanno.inputs.lines import BadLine, Lines, shown

_NOT_DATA = re.compile(rb"\s*(#|track\b|browser\b|$)|(?i:chr(om)?\tstart)")
_STAR = re.compile(rb"[^\t]+\t\d+\t\d+\t[012]\t[0-6]\t[01](\t\d+){3}\s*$")
_BED = re.compile(rb"[^\t]+\t\d+\t\d+(\t[^\t]*(\t[^\t]*(\t[-+.?](\t.*)?)?)?)?\s*$")


def junction_format(block: bytes) -> str | None:
    """`star`, `bed`, or None for anything else."""
    line = next((line for line in block[:1_000_000].split(b"\n") if not _NOT_DATA.match(line)), b"")
    return "star" if _STAR.match(line) else "bed" if _BED.match(line) else None


def parse_junctions(block: bytes, star: bool) -> Rows:
    """Each junction is a transcript of two one-base exons; a BED12 row is one of its blocks."""
    lines = Lines(block)
    lines.refuse_longer(LONGEST_LINE)
    everything = lines.rest(np.arange(len(lines)), 0)
    rows = np.flatnonzero(
        ~to_numpy(pc.match_substring_regex(everything, b"^(?:%s)" % _NOT_DATA.pattern))
    )
    if not len(rows):
        return Rows(len(lines))
    for row in rows[lines.tabs[rows] < (8 if star else 5)]:
        needed = "STAR's nine columns" if star else "BED's six columns, the strand among them"
        raise BadLine(row, f"{shown(lines.text(row))} lacks some of {needed}.")
    start, end = lines.positions(rows, 1, star) - star, lines.positions(rows, 2, 1)
    for row in rows[end <= start]:
        raise BadLine(row, "the junction ends before it starts.")
    symbol = lines.bytes[lines.bounds(rows, 3 if star else 5)[0]]
    plus, minus = b"12" if star else b"+-"
    strand = np.select([symbol == plus, symbol == minus], [PLUS, MINUS], UNSTRANDED)

    has_blocks = lines.tabs[rows] >= 11
    plain = np.flatnonzero(~has_blocks)
    exons = [(plain, start[plain] - 1, start[plain]), (plain, end[plain], end[plain] + 1)]
    blocked = np.flatnonzero(has_blocks)
    (of, sizes), (also_of, starts) = (_numbers(lines, rows[blocked], column) for column in (10, 11))
    counts = [np.bincount(owner, minlength=len(blocked)) for owner in (of, also_of)]
    for row in rows[blocked[counts[0] != counts[1]]]:
        raise BadLine(row, "blockSizes and blockStarts differ in number.")
    exons.append((blocked[of], start[blocked[of]] + starts, start[blocked[of]] + starts + sizes))
    owner, exon_start, exon_end = (np.concatenate(column) for column in zip(*exons, strict=True))

    key = everything.take(rows)
    name = as_text(lines.field(rows, 3), False) if not star else pa.repeat("", len(rows))
    name = pc.if_else(pc.equal(name, "."), "", name)
    records = {"key": key, "parent": pa.nulls(len(rows), pa.binary())}
    records |= {"contig": as_text(lines.field(rows, 0), False), "start": start, "end": end}
    records |= {"kind": np.full(len(rows), TRANSCRIPT, np.int8), "line": rows}
    records |= {"id": name, "gene_id": pa.repeat("", len(rows)), "gene_name": name}
    pieces = [owner, exon_start, exon_end, strand[owner], np.ones(len(owner), bool), 0 * owner]
    owners = pa.table({"key": key, "has_cds": np.zeros(len(rows), bool)})
    parts = Parts(owners, pa.table(pieces, names=PIECES.names).cast(PIECES), pa.table(records))
    return Rows(len(lines), parts=parts)


def _numbers(lines: Lines, rows: np.ndarray, column: int) -> tuple[np.ndarray, np.ndarray]:
    """A column of comma-separated numbers: each one's row, and its value."""
    text = lines.field(rows, column)
    for row in rows[~to_numpy(pc.match_substring_regex(text, r"^\d{1,10}(,\d{1,10})*,?$"))]:
        raise BadLine(row, f"column {column + 1} of a BED12 row must list numbers, as in 10,20.")
    lists = pc.split_pattern(pc.ascii_rtrim(text.view(pa.string()), ","), ",")
    return to_numpy(pc.list_parent_indices(lists)), to_numpy(lists.flatten().cast(pa.int64()))
