"""Annotations with one transcript or one junction per line: BED, genePred and STAR's tables."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import to_numpy
from spliceanno.inputs.annotation.parts import (
    EXON,
    LONGEST_LINE,
    MINUS,
    OWNERS,
    PIECES,
    PLUS,
    RECORDS,
    TRANSCRIPT,
    UNSTRANDED,
    Mark,
    ParsedBlock,
    Parts,
)
from spliceanno.inputs.lines import BadLine, Lines, as_text, shown


class Layout(NamedTuple):
    """A format: what a row looks like, and which column holds what."""

    title: str
    row: bytes
    width: int
    contig: int = 0
    start: int = 1
    strand: int = 3
    counts_from: int = 0
    name: int | None = None
    gene: int | None = None
    reads: int | None = None


def _gene_pred(title: str, before: bytes, contig: int, gene: int | None) -> Layout:
    row = before + rb"\S+\t\S+\t[-+.](\t\d+){5}(\t[\d,]+){2}"
    row += rb"\t\d+\t[^\t]*(\t.*)?" if gene and gene > contig else rb"(\t.*)?"
    width = max(contig + 9, (gene or 0) + 1)
    return Layout(title, row, width, contig, contig + 2, contig + 1, 0, contig - 1, gene)


_SPAN = rb"[^\t]+\t[\d.eE+]+\t[\d.eE+]+"
STAR = Layout(
    "STAR's SJ.out.tab", _SPAN + rb"\t[012]\t[0-6]\t[01](\t\d+){3}", 9, counts_from=1, reads=6
)
BED = Layout("BED6", _SPAN + rb"(\t[^\t]*(\t[^\t]*(\t[-+.?](\t.*)?)?)?)?", 6, 0, 1, 5, 0, 3, 3, 4)
_LAYOUTS = [
    STAR,
    Layout("STAR's sjdbList", _SPAN + rb"\t[-+.](\t[\d,]+)?", 4, counts_from=1),
    _gene_pred("genePred", b"", 1, gene=11),
    _gene_pred("genePred", b"", 1, gene=None),
    _gene_pred("genePred with a bin", rb"\d+\t", 2, gene=12),
    _gene_pred("genePred with a bin", rb"\d+\t", 2, gene=None),
    _gene_pred("refFlat", rb"[^\t]*\t", 2, gene=0),
    BED,
]
_NOT_DATA = rb"[ \t]*(#|track\b|browser\b|$)|(?i:chr(om)?(osome)?[ \t]+(chrom)?start)"
_NUMBERS = r"^\d{1,10}(,\d{1,10})*,?$"


def layout_of(block: bytes) -> Layout | None:
    """By the first row; None for GTF, GFF and anything unknown."""
    lines = (line.rstrip() for line in block[:1_000_000].split(b"\n"))
    line = next((line for line in lines if not re.match(_NOT_DATA, line)), b"")
    spellings = (line, re.sub(rb"[ \t]+", b"\t", line))
    return next((f for text in spellings for f in _LAYOUTS if re.fullmatch(f.row, text)), None)


class Rows:
    """The data rows of a block. Exons are listed by `owner`, the number of their row."""

    def __init__(self, block: bytes, layout: Layout) -> None:
        self.layout = layout
        self.lines, self.line = _data_lines(block, layout)
        self.contig = as_text(self.lines.field(self.line, layout.contig), False)
        self.start = self.lines.positions(self.line, layout.start, layout.counts_from)
        self.start -= layout.counts_from
        self.end = self.lines.positions(self.line, layout.start + 1, 1)
        self.refuse(self.end <= self.start, "it ends before it starts.")
        symbol = self.lines.bytes[self.lines.bounds(self.line, layout.strand)[0]]
        plus, minus = b"12" if layout is STAR else b"+-"
        self.strand = np.select([symbol == plus, symbol == minus], [PLUS, MINUS], UNSTRANDED)

    def refuse(
        self, faulty: np.ndarray, problem: str, rows: np.ndarray | slice = slice(None)
    ) -> None:
        if faulty.any():
            raise BadLine(self.line[rows][faulty.argmax()], problem)

    def text(self, column: int | None) -> pa.Array:
        if column is None:
            return pa.repeat("", len(self.line))
        text = as_text(self.lines.field(self.line, column), False)
        return pc.if_else(pc.equal(text, "."), "", text)

    def exons(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Owner, start and end of the exons of those rows that list any."""
        if self.layout is BED:
            return self._blocks()
        rows = np.arange(len(self.line) if self.layout.name is not None else 0)
        owner, starts, ends = self._number_lists(rows, self.layout.start + 5)
        return owner, starts, ends

    def _blocks(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A wide BED has twelve columns too; a row is BED12 only if its blocks span it."""
        rows = np.flatnonzero(self.lines.tabs[self.line] >= 11)
        sizes, starts = (self.lines.field(self.line[rows], column) for column in (10, 11))
        first_at_start = pc.match_substring_regex(starts, r"^0(,|$)")
        rows = rows[to_numpy(pc.and_(first_at_start, pc.match_substring_regex(sizes, _NUMBERS)))]
        is_list = to_numpy(pc.match_substring(self.lines.field(self.line[rows], 10), ","))
        owner, sizes, starts = self._number_lists(rows, 10)
        starts = self.start[owner] + starts
        reach = np.zeros(len(self.line), np.int64)
        np.maximum.at(reach, owner, starts + sizes)
        spans = reach == self.end
        self.refuse(is_list & ~spans[rows], "its blocks do not end where the row does.", rows)
        return owner[spans[owner]], starts[spans[owner]], (starts + sizes)[spans[owner]]

    def _number_lists(self, rows: np.ndarray, column: int) -> tuple[np.ndarray, ...]:
        """This column and the next as lists of numbers: each pair's row, and the two numbers."""
        lists = []
        for at in (column, column + 1):
            text = self.lines.field(self.line[rows], at)
            is_list = to_numpy(pc.match_substring_regex(text, _NUMBERS))
            self.refuse(~is_list, f"column {at + 1} must list numbers, as in 10,20.", rows)
            lists.append(pc.split_pattern(pc.ascii_rtrim(text.view(pa.string()), ","), ","))
        counts = [to_numpy(numbers.value_lengths()) for numbers in lists]
        problem = f"columns {column + 1} and {column + 2} list different numbers of exons."
        self.refuse(counts[0] != counts[1], problem, rows)
        values = (to_numpy(numbers.flatten().cast(pa.int64())) for numbers in lists)
        return np.repeat(rows, counts[0]), *values


def _data_lines(block: bytes, layout: Layout) -> tuple[Lines, np.ndarray]:
    def data(lines: Lines) -> tuple[np.ndarray, np.ndarray]:
        lines.refuse_longer(LONGEST_LINE)
        texts = lines.rest(np.arange(len(lines)), 0)
        line = np.flatnonzero(~to_numpy(pc.match_substring_regex(texts, b"^(?:%s)" % _NOT_DATA)))
        return line, line[lines.tabs[line] < layout.width - 1]

    line, narrow = data(lines := Lines(block))
    if len(narrow):
        texts = block.split(b"\n")
        for row in narrow:
            texts[row] = b"\t".join(texts[row].split())
        line, narrow = data(lines := Lines(b"\n".join(texts)))
    if len(narrow):
        needed = f"the {layout.width} columns of {layout.title}, the strand among them"
        raise BadLine(narrow[0], f"{shown(lines.text(narrow[0]))} lacks some of {needed}.")
    return lines, line


def parse_tabular(block: bytes, layout: Layout) -> ParsedBlock:
    """A row that lists no exons is a junction: a transcript of two one-base exons."""
    rows = Rows(block, layout)
    count, listed = len(rows.line), rows.exons()
    is_junction = np.bincount(listed[0], minlength=count) == 0
    junction = np.flatnonzero(is_junction)
    before, after = rows.start[junction], rows.end[junction]
    exons = [listed, (junction, before - 1, before), (junction, after, after + 1)]
    owner, start, end = (np.concatenate(column) for column in zip(*exons, strict=True))
    none = np.zeros(len(owner), np.int8)
    columns = [
        owner,
        start,
        end,
        rows.strand[owner],
        none + EXON,
        none,
        rows.line[owner],
        none,
        none,
    ]
    pieces = pa.table(columns, names=PIECES.names).cast(PIECES)

    key, none = rows.lines.rest(rows.line, 0), np.zeros(count, np.int8)
    name = rows.text(layout.name)
    gene = name if layout.gene is None else rows.text(layout.gene)
    records = {"key": key, "parent": pa.nulls(count, pa.binary()), "contig": rows.contig}
    records |= {"start": rows.start, "end": rows.end, "strand": rows.strand}
    records |= {"kind": none + TRANSCRIPT, "type": none, "source": none, "line": rows.line}
    records |= {"marks": is_junction * Mark.JUNCTION.value, "id": name}
    records |= {"gene_id": rows.text(None) if layout is BED else gene, "gene_name": gene}
    owners = pa.table([key, *_coding_extents(rows), none, none, none > 0], schema=OWNERS)
    parts = Parts(owners, pieces, pa.table(records).cast(RECORDS))
    return ParsedBlock(len(rows.lines), [parts], piece_rows=len(owner))


def _coding_extents(rows: Rows) -> list[pa.Array]:
    """genePred's. BED's thick part is a CDS in some files and a whole junction in others."""
    if rows.layout is BED or rows.layout.name is None:
        return [pa.nulls(len(rows.line), pa.int64())] * 2
    start, end = (rows.lines.positions(rows.line, rows.layout.start + at, 0) for at in (2, 3))
    return [pa.array(edge, mask=start >= end) for edge in (start, end)]
