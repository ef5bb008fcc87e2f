"""Reads by junction, and what they say of introns and exons."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spliceanno.arrays import Intervals, offsets_of, to_numpy
from spliceanno.contract.columns import Column
from spliceanno.contract.sources import Spans

LONGEST_JUNCTION = (1 << 25) - 1
_LENGTH_SHIFT, _START_SHIFT = 2, 27


class Keys:
    """A junction as one number, which sorts by its place in the genome."""

    def __init__(self, contig_lengths: np.ndarray) -> None:
        self.origins = offsets_of(contig_lengths + 1)

    def of(
        self, contig: np.ndarray, start: np.ndarray, end: np.ndarray, strand: np.ndarray
    ) -> np.ndarray:
        length = np.minimum(end - start, LONGEST_JUNCTION)
        return (self.origins[contig] + start) << _START_SHIFT | length << _LENGTH_SHIFT | strand

    def on_axis(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Start, end and strand, with all contigs end to end."""
        start = keys >> _START_SHIFT
        return start, start + (keys >> _LENGTH_SHIFT & LONGEST_JUNCTION), keys & 3

    def spans(self, keys: np.ndarray) -> Spans:
        start, end, strand = self.on_axis(keys)
        contig = np.searchsorted(self.origins, start, side="right") - 1
        origin = self.origins[contig]
        return Spans(contig, start - origin, end - origin, strand == 1)

    def first_from(self, position: int) -> int:
        """The lowest key of a junction that starts at this place of the axis."""
        return max(position, 0) << _START_SHIFT


def measured_columns(element: str, groups: Sequence[str]) -> list[Column]:
    """What junction counts add to a track."""
    columns = []
    if element == "intron":
        columns.append(Column("novel", bool, "Whether only the junction files have it"))
    for suffix, whose in {"": "all samples", **{f"_{g}": f"group {g}" for g in groups}}.items():
        if element == "intron":
            columns.append(Column(f"reads{suffix}", int, f"Reads of the junction, in {whose}"))
        else:
            columns += [
                Column(f"inclusion{suffix}", float, f"PSI from 0 to 1, in {whose}"),
                Column(f"inclusion_reads{suffix}", float, f"The reads behind it, in {whose}"),
            ]
    return columns


class JunctionCounts(NamedTuple):
    table: pa.Table
    """`key`, ascending; `reads`; and `reads_GROUP` for each group."""
    keys: Keys
    min_reads: int

    @property
    def groups(self) -> list[str]:
        return [name.removeprefix("reads_") for name in self.table.column_names[2:]]

    def of_introns(self, introns: Spans) -> dict[str, np.ndarray]:
        known = to_numpy(self.table["key"])
        wanted = self.keys.of(introns.contig, introns.start, introns.end, introns.minus)
        row = np.searchsorted(known, wanted).clip(max=len(known) - 1)
        is_found = (known[row] == wanted) & (introns.contig >= 0)
        return {n: to_numpy(self.table[n])[row] * is_found for n in self.table.column_names[1:]}

    def of_exons(self, exons: Spans, extents: Spans) -> dict[str, np.ndarray]:
        """A junction skips an exon that it spans, unless it spans all of the exon's transcripts."""
        origin = self.keys.origins[exons.contig]
        low, high = origin + exons.start, origin + exons.end
        nearby = self.between(int(low.min(initial=1 << 35)), int(high.max(initial=0)))
        start, end, strand = self.keys.on_axis(to_numpy(nearby["key"]))
        junction, exon = Intervals(low, high).overlapping(start - 1, end + 1)
        is_alike = (strand[junction] == exons.minus[exon]) & (exons.contig[exon] >= 0)
        junction, exon = junction[is_alike], exon[is_alike]
        start, end = start[junction] - origin[exon], end[junction] - origin[exon]
        joins = (end == exons.start[exon]) | (start == exons.end[exon])
        spans_exon = (start < exons.start[exon]) & (end > exons.end[exon])
        skips = spans_exon & ~((start < extents.start[exon]) & (end > extents.end[exon]))

        found = {}
        for name in self.table.column_names[1:]:
            reads, suffix = to_numpy(nearby[name])[junction], name.removeprefix("reads")
            including = np.bincount(exon, reads * joins, len(low)) / 2
            total = including + np.bincount(exon, reads * skips, len(low))
            is_enough = total >= max(self.min_reads, 0.5)
            found[f"inclusion{suffix}"] = including / np.where(is_enough, total, np.nan)
            found[f"inclusion_reads{suffix}"] = total
        return found

    def between(self, low: int, high: int) -> pa.Table:
        """The junctions that reach this stretch of the axis."""
        keys = to_numpy(self.table["key"])
        edges = [self.keys.first_from(edge) for edge in (low - LONGEST_JUNCTION, high + 1)]
        first, stop = np.searchsorted(keys, edges)
        _, end, _ = self.keys.on_axis(keys[first:stop])
        return self.table.take(first + np.flatnonzero(end >= low))
