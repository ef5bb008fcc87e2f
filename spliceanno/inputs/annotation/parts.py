"""What every annotation format is reduced to, one block of lines at a time."""

from dataclasses import dataclass, field
from enum import IntFlag, auto
from typing import NamedTuple

import pyarrow as pa

LONGEST_LINE = 16 << 20
EXON, CDS, CODON, OTHER_PART, ALIGNED, GENE, TRANSCRIPT, PROTEIN, UNKNOWN, IGNORED = range(10)
"""Kinds of row. Those before GENE are pieces of a transcript."""
PLUS, MINUS, UNSTRANDED = range(3)


class Mark(IntFlag):
    """What a gene's, a transcript's or a contig's row says of it."""

    MANE_SELECT = auto()
    CANONICAL = auto()
    STRUCTURAL_RNA = auto()
    TRANS_SPLICED = auto()
    CIRCULAR = auto()
    ORGANELLE = auto()
    JUNCTION = auto()
    """Not a transcript: one intron between two stand-in exons."""


OWNERS = pa.schema(
    {"key": pa.binary(), "cds_start": pa.int64(), "cds_end": pa.int64()}
    | {"phase_at_start": pa.int8(), "phase_at_end": pa.int8(), "is_loose": pa.bool_()}
)
"""A loose owner is a CDS that has an ID, and no parent."""
PIECES = pa.schema(
    {"owner": pa.int32(), "start": pa.int64(), "end": pa.int64(), "strand": pa.int8()}
    | {"kind": pa.int8(), "number": pa.int32(), "line": pa.int64(), "source": pa.uint32()}
    | {"product": pa.int32()}
)
"""`number` is the exon's in its transcript, or 0. `source` is a hash of column 2. `product` is a
hash of a CDS row's `protein_id`, or minus a hash of its `ID`, or 0."""
RECORDS = pa.schema(
    {"key": pa.binary(), "parent": pa.binary(), "contig": pa.string()}
    | {"start": pa.int64(), "end": pa.int64(), "strand": pa.int8(), "kind": pa.int8()}
    | {"type": pa.uint32(), "source": pa.uint32(), "line": pa.int64(), "marks": pa.int8()}
    | {"id": pa.string(), "gene_id": pa.string(), "gene_name": pa.string()}
)


class Parts(NamedTuple):
    """A key is an id joined to its contig, since ids recur on other contigs."""

    owners: pa.Table
    """The transcripts that the pieces name, and the extent of their CDS, if they have one."""
    pieces: pa.Table
    """Exons, or the other pieces of a transcript that has no exon in its block."""
    records: pa.Table
    """Gene and transcript rows; a transcript's first piece stands in where it has none. After the
    columns of RECORDS come the values of any attributes to select by."""


@dataclass
class ParsedBlock:
    lines: int
    parts: list[Parts] = field(default_factory=list)
    are_alignments: bool = False
    piece_rows: int = 0
    unused: dict[str, list[int]] = field(default_factory=dict)
    """The lines of rows that could not be used, by reason."""
