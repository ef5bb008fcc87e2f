"""The rows of the tracks, once for each transcript that has their element."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import offsets_of, to_numpy
from spliceanno.inputs.annotation.context import NAME_COLUMNS, STRANDS
from spliceanno.inputs.annotation.occurrences import Occurrences
from spliceanno.outputs.cells import concatenated
from spliceanno.outputs.text import gff3_parts
from spliceanno.outputs.track import PLACE, Layout

_TYPES = {"exon": "exon_region"}
"""A second `exon` row would be counted as a second exon."""


def rows_by_transcript(
    transcripts: pa.Table, tables: Mapping[Layout, pa.Table]
) -> Iterator[tuple[bytes, bytes]]:
    """Each transcript's key, and its lines, which lack their contig and their parent."""
    every, owners, starts, texts = Occurrences(transcripts), [], [], []
    for layout, table in tables.items():
        if len(table):
            owner, row = _pairs(every, layout, table)
            parts = gff3_parts(layout, table, _TYPES.get(layout.so_type), skipped=NAME_COLUMNS)
            texts.append(concatenated(*parts, "\n").take(row).cast(pa.large_string()))
            owners.append(owner)
            starts.append(to_numpy(table["start"])[row])
    if owners:
        owner = np.concatenate(owners)
        text = pa.concat_arrays(texts).take(np.lexsort((np.concatenate(starts), owner)))
        counts = np.bincount(owner, minlength=len(transcripts))
        lists = pa.LargeListArray.from_arrays(offsets_of(counts), text)
        joined = pc.binary_join(lists, pa.scalar("", pa.large_string())).cast(pa.large_binary())
        yield from zip(transcripts["key"].to_pylist(), joined.to_pylist(), strict=True)


def _pairs(every: Occurrences, layout: Layout, table: pa.Table) -> tuple[np.ndarray, np.ndarray]:
    """Transcripts, and rows of the table. A position is found by the splice site that it names."""
    if layout.element == "intron":
        rows = every.after_intron
        start, end = every.end[rows - 1], every.start[rows]
    else:
        rows = np.flatnonzero(every.has_left & every.has_right)
        start, end = every.start[rows], every.end[rows]
    chrom = every.transcripts["chrom"].take(every.owner[rows]).combine_chunks()
    strand = STRANDS.take(every.strand[rows])
    elements = {"chrom": chrom, "start": start, "end": end, "strand": strand}
    keys = list(PLACE)
    if layout.per_position:
        keys = ["acceptor" if "acceptor" in table.column_names else "donor"]
        intron_bases = (start + 1, end) if layout.element == "intron" else (end + 1, start)
        base = np.where(every.minus[rows] == (keys == ["acceptor"]), *intron_bases)
        site = concatenated(chrom, pa.array(base).cast(pa.string()), strand, separator=":")
        elements = {keys[0]: site}
    chosen = pa.table(elements | {"element": np.arange(len(rows))}).filter(
        every.each("selected")[rows]
    )
    ours = table.select(keys).append_column("row", pa.array(np.arange(len(table))))
    pairs = chosen.join(ours, keys, join_type="inner", use_threads=False)
    element, row = to_numpy(pairs["element"]), to_numpy(pairs["row"])
    # Scores are those of the longest intron at a site, and may lie outside a shorter one.
    place = to_numpy(table["start"])[row]
    is_inside = (start[element] <= place) & (place < end[element]) | (layout.element == "exon")
    return every.owner[rows[element[is_inside]]], row[is_inside]
