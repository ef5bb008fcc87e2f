"""The user's rows in blocks, under the keys that the annotation reader gives transcripts.

A key is a contig and an id; for a GTF's transcript, with the gene's id between.
"""

import re
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import distinct, encode, to_numpy
from spliceanno.errors import UsageError, bad_line
from spliceanno.inputs.annotation.attributes import lookup
from spliceanno.inputs.annotation.feature_rows import FeatureRows, without_sequences
from spliceanno.inputs.annotation.groups import Groups, groups_by_dialect
from spliceanno.inputs.annotation.parts import EXON, GENE, LONGEST_LINE, TRANSCRIPT, UNKNOWN
from spliceanno.inputs.annotation.records import key_of
from spliceanno.inputs.annotation.tabular import layout_of
from spliceanno.inputs.files import line_blocks, open_bytes
from spliceanno.inputs.lines import LARGEST_POSITION, BadLine, Lines, map_in_threads
from spliceanno.settings import PathLike

_COMMENT = re.compile(rb"#(?!#(#|FASTA|gff-version|sequence-region))")
_EIGHT_CELLS = re.compile(rb"(?m)^[^#\t\n](?:[^\t\n]*\t){7}[^\t\n]*$")


class Kin(NamedTuple):
    """What rows with the same relatives share. All pieces of a transcript count as exons."""

    kind: int
    is_gff3: bool
    parents: tuple[bytes, ...]
    key: bytes = b""
    """Of a GTF's gene or transcript."""


class Rows:
    """One block's rows of one dialect, without those that an earlier run added."""

    def __init__(self, groups: Groups, scored: Container[bytes]) -> None:
        self.is_gff3, rows = groups.gff3, groups.rows
        everything = np.arange(len(rows))
        contig, own = rows.contigs(everything).cast(pa.binary()), pa.nulls(len(rows), pa.binary())
        if self.is_gff3:
            own = lookup(rows.attributes(everything), ["ID"], gff3=True)
        kins, kin = _kins(groups, contig, own, scored)

        has_parents = np.array([bool(each.parents) for each in kins], bool)[kin]
        is_ours = to_numpy(pc.equal(rows.lines.field(rows.line, 1), b"spliceanno")) & has_parents
        self.features, kept = rows.where(~is_ours), np.flatnonzero(~is_ours)
        self.first_of_kin, self.kin = distinct(kin[kept])
        self.kins = [kins[number] for number in kin[kept][self.first_of_kin].tolist()]
        if self.is_gff3:
            self.keys = key_of(contig, own).take(kept)
        else:
            self.keys = pa.array([kin.key or None for kin in self.kins], pa.binary()).take(self.kin)
        edges = [rows.lines.positions(self.features.line, c, -LARGEST_POSITION) for c in (3, 4)]
        self.start, self.end = np.sort(np.maximum(edges, 1), axis=0)
        self.line = self.features.line
        """In the file, once `their_blocks` has counted the lines before."""

    def __len__(self) -> int:
        return len(self.line)

    @cached_property
    def kins_in_order(self) -> list[int]:
        return np.argsort(self.first_of_kin).tolist()


def _kins(
    groups: Groups, contig: pa.Array, own_id: pa.Array, scored: Container[bytes]
) -> tuple[list[Kin], np.ndarray]:
    """The distinct ones, and each row's among them."""
    rows = groups.rows
    gene, name = (c.fill_null(b"").take(groups.code) for c in (groups.gene, groups.group))
    names_itself = to_numpy(pc.equal(own_id, name).fill_null(False)) & (rows.kind < GENE)
    kind = np.select([rows.kind < GENE, rows.kind > TRANSCRIPT], [EXON, UNKNOWN], rows.kind)
    first, kin = distinct(rows.place, encode(gene)[0], encode(name)[0], kind, names_itself)
    columns = [pa.array(column).take(first).to_pylist() for column in (kind, contig, gene, name)]
    kins = list(map(_gff3_kin if groups.gff3 else _gtf_kin, *columns))
    # A CDS without a parent gets one only if it is among the scored transcripts.
    for number in np.flatnonzero(names_itself[first]).tolist():
        if not any(key in scored for key in kins[number].parents):
            kins[number] = kins[number]._replace(parents=())
    return kins, kin


def _gff3_kin(kind: int, contig: bytes, gene: bytes, name: bytes) -> Kin:
    ids = (part.strip(b' "') for part in name.split(b","))
    return Kin(kind, True, tuple(dict.fromkeys(contig + b"\t" + part for part in ids if part)))


def _gtf_kin(kind: int, contig: bytes, gene: bytes, name: bytes) -> Kin:
    of_gene, of_transcript = contig + b"\t" + gene, contig + b"\t" + gene + b"\t" + name
    if kind == GENE:
        return Kin(kind, False, (), contig + b"\t" + (gene or name) if gene or name else b"")
    if kind == TRANSCRIPT and name:
        return Kin(kind, False, (of_gene,) if gene else (), of_transcript)
    return Kin(kind, False, (of_transcript,) if name else (of_gene,) if gene else ())


class Block(NamedTuple):
    dialects: list[Rows]
    comments: dict[int, bytes]
    """By line of the block. Without the directives that the new file makes untrue."""
    lines: int


def their_blocks(path: PathLike, scored: Container[bytes], threads: int) -> Iterator[Block]:
    def parsed(text: bytes) -> Block:
        features = FeatureRows.of_block(text)
        if (features.lines.tabs == 7).any():
            features = FeatureRows.of_block(_EIGHT_CELLS.sub(rb"\g<0>\t.", features.lines.block))
        dialects = [Rows(groups, scored) for groups in groups_by_dialect(features)]
        return Block(list(filter(len, dialects)), _comments(features.lines), len(features.lines))

    lines_before = 0
    with open_bytes(path) as stream:
        texts = without_sequences(_not_tabular(line_blocks(stream, path, LONGEST_LINE), path))
        try:
            for block in map_in_threads(parsed, texts, threads):
                for rows in block.dialects:
                    rows.line = rows.features.line + lines_before
                yield block
                lines_before += block.lines
        except BadLine as fault:
            raise bad_line(path, lines_before + fault.index + 1, fault.problem) from None


def _not_tabular(texts: Iterable[bytes], path: PathLike) -> Iterator[bytes]:
    for number, text in enumerate(texts):
        if not number and (layout := layout_of(text)):
            raise UsageError(f"--merge takes GTF or GFF3, and {path} is {layout.title}.")
        yield text


def _comments(lines: Lines) -> dict[int, bytes]:
    found = {row: lines.text(row) for row in np.flatnonzero(lines.first_byte == ord("#")).tolist()}
    return {row: text + b"\n" for row, text in found.items() if _COMMENT.match(text)}
