"""The columns of tracks that come from the annotation and the genome, not from a plugin."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa

from spliceanno.contract.bases import letters
from spliceanno.contract.batch import Batch
from spliceanno.contract.columns import Column, as_arrow
from spliceanno.outputs.cells import concatenated

_COLUMNS = (
    Column("genes", str, "Gene names, or ids where there is no name"),
    Column("gene_ids", str, "Gene ids"),
    Column("transcripts", str, "Transcript ids"),
    Column("call", str, "The class that the score gives, if a call can be made"),
    Column("offset", int, "Bases from the splice site; -1 is the last base before it"),
    Column("base", str, "The base, on the transcript's strand"),
    Column("rank", int, "1 for the best-scored position of its intron or exon"),
    Column("acceptor", str, "The intron's last base, as contig:position:strand counted from 1"),
    Column("donor", str, "The intron's first base, as contig:position:strand counted from 1"),
    Column("intron", str, "The intron, as contig:start-end counted from 1"),
    Column("exon", str, "The exon, as contig:start-end counted from 1"),
    Column("donor_dinucleotide", str, "The intron's first two bases"),
    Column("acceptor_dinucleotide", str, "The intron's last two bases"),
    Column("coding", bool, "Whether the gene has any CDS"),
    Column("skipped_in_annotation", bool, "Whether an annotated intron spans the exon"),
)
COLUMNS = {str(column): column for column in _COLUMNS}

BY_UNIT = {
    "intron": ("acceptor", "donor_dinucleotide", "acceptor_dinucleotide"),
    "exon": ("coding", "skipped_in_annotation"),
    "acceptor": ("acceptor", "acceptor_dinucleotide"),
    "donor": ("donor", "donor_dinucleotide"),
}
"""What a track says of each row's element."""


def fact(name: str, batch: Batch, places: pa.Table) -> pa.Array:
    """`places` has the batch's `chrom` and `strand` as the tracks name them."""
    chrom, strand = (places[column].combine_chunks() for column in ("chrom", "strand"))

    def text(numbers: np.ndarray) -> pa.Array:
        return pa.array(numbers).cast(pa.string())

    def site(kind: str, offset: int) -> pa.Array:
        return concatenated(
            chrom, text(batch.around(kind, offset, offset + 1).end), strand, separator=":"
        )

    def span() -> pa.Array:
        return concatenated(chrom, ":", text(batch.spans.start + 1), "-", text(batch.spans.end))

    makers: dict[str, Callable[[], pa.Array]] = {
        "acceptor": lambda: site("acceptor", -1),
        "donor": lambda: site("donor", 0),
        "intron": span,
        "exon": span,
        "donor_dinucleotide": lambda: letters(batch.window("donor", 0, 2)),
        "acceptor_dinucleotide": lambda: letters(batch.window("acceptor", -2, 0)),
    }
    return makers[name]() if name in makers else as_arrow(batch.column(name), COLUMNS[name])
