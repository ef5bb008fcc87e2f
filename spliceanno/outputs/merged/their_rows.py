"""The user's rows one by one, under the keys that the annotation reader gives transcripts."""

import re
from collections.abc import Container, Iterator
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from spliceanno.errors import UsageError
from spliceanno.inputs.annotation.feature_rows import FeatureRows, without_sequences
from spliceanno.inputs.annotation.groups import Groups, groups_by_dialect
from spliceanno.inputs.annotation.parts import GENE, LONGEST_LINE, TRANSCRIPT
from spliceanno.inputs.annotation.tabular import layout_of
from spliceanno.inputs.files import line_blocks, open_bytes
from spliceanno.settings import PathLike

_ID = re.compile(rb'(?i)(?:^|;)[ "]*ID ?="?([^;]*[^;" ])')
_COMMENT = re.compile(rb"#(?!#(#|FASTA|gff-version|sequence-region))")


class Row(NamedTuple):
    """A key is a contig and an id; for a GTF's transcript, with the gene's id between."""

    line: int
    cells: list[bytes]
    """Nine, or the one of a comment."""
    kind: int = -1
    is_gff3: bool = True
    key: bytes = b""
    parents: tuple[bytes, ...] = ()


def their_rows(path: PathLike, scored: Container[bytes]) -> Iterator[Row]:
    """Without sequences, and without the directives that the new file makes untrue.

    A CDS that has no parent gets one if it is among the `scored` transcripts.
    """
    lines_before = 0
    with open_bytes(path) as stream:
        for block in without_sequences(line_blocks(stream, path, LONGEST_LINE)):
            if not lines_before and (layout := layout_of(block)):
                raise UsageError(f"--merge takes GTF or GFF3, and {path} is {layout.title}.")
            features = FeatureRows.of_block(block)
            lines = features.lines.block.split(b"\n")
            rows = [
                Row(lines_before + line, [lines[line]])
                for line in np.flatnonzero(features.lines.first_byte == ord("#")).tolist()
                if _COMMENT.match(lines[line])
            ]
            for groups in groups_by_dialect(features):
                rows += _rows_of(groups, lines, lines_before, scored)
            yield from sorted(rows, key=attrgetter("line"))
            lines_before += len(features.lines)


def _rows_of(
    groups: Groups, lines: list[bytes], lines_before: int, scored: Container[bytes]
) -> Iterator[Row]:
    rows = groups.rows
    contigs = [name.encode() for name in rows.contigs(np.arange(len(rows))).to_pylist()]
    genes, names = (
        c.fill_null(b"").take(groups.code).to_pylist() for c in (groups.gene, groups.group)
    )
    for line, kind, contig, gene, name in zip(
        rows.line.tolist(), rows.kind.tolist(), contigs, genes, names, strict=True
    ):
        cells, contig = lines[line].split(b"\t", 8), contig + b"\t"
        if groups.gff3:
            key = contig + own[1] if (own := _ID.search(cells[8])) else b""
            ids = (part.strip(b' "') for part in name.split(b","))
            parents = tuple(dict.fromkeys(contig + part for part in ids if part))
            if kind < GENE and parents == (key,) and key not in scored:
                parents = ()
        elif kind == GENE:
            key, parents = contig + (gene or name) if gene or name else b"", ()
        elif kind == TRANSCRIPT and name:
            key, parents = contig + gene + b"\t" + name, (contig + gene,) * bool(gene)
        else:
            parent = contig + gene + b"\t" + name if name else contig + gene
            key, parents = b"", (parent,) * bool(name or gene)
        yield Row(lines_before + line, cells, kind, groups.gff3, key, parents)
