"""Placing transcripts on the output's contigs, selecting them, and cutting them into tasks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import (
    Intervals,
    covered,
    encode,
    encode_sorted,
    offsets_of,
    on_one_axis,
    ranges,
    run_starts,
    to_numpy,
)
from spliceanno.errors import UsageError, some_of
from spliceanno.inputs.annotation.reader import Annotation
from spliceanno.inputs.annotation.selection import Region, of_genes, traits_of, with_trait
from spliceanno.inputs.contigs import ContigNames
from spliceanno.settings import Selection

EXONS_PER_TASK = (4096, 49_152)


@dataclass(frozen=True)
class Loci:
    """Transcripts in track order, with `contig` numbers that follow that order.

    A locus is a run of overlapping transcripts. It is kept whole if any of them is selected, since
    what an element's neighbours are must not depend on the selection.
    """

    transcripts: pa.Table
    first_rows: np.ndarray
    regions: np.ndarray | None
    """Start and end of each chosen region, on one axis."""

    def cuts(self) -> list[tuple[int, int]]:
        """Row ranges of whole loci, one per task. They depend on the input alone."""
        exons = offsets_of(to_numpy(pc.list_value_length(self.transcripts["exon_starts"])))
        part = exons[self.first_rows] // np.clip(exons[-1] // 16, *EXONS_PER_TASK)
        starts = self.first_rows[run_starts(part)].tolist() or [0]
        return list(zip(starts, [*starts[1:], len(self.transcripts)], strict=True))

    def near(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """The loci that these stretches overlap, which lie on one axis by the genome's contigs."""
        return np.unique(self._extents.overlapping(start, end)[1])

    def take(self, loci: np.ndarray) -> pa.Table:
        sizes = np.diff(self.first_rows, append=len(self.transcripts))
        return self.transcripts.take(ranges(self.first_rows[loci], sizes[loci]))

    @cached_property
    def _extents(self) -> Intervals:
        sequence, start, end = (to_numpy(self.transcripts[c]) for c in ("sequence", "start", "end"))
        edges = start[self.first_rows], np.maximum.reduceat(end, self.first_rows)
        return Intervals(*(on_one_axis(sequence[self.first_rows], edge) for edge in edges))

    def parts(self) -> Iterator[pa.Table]:
        return (self.transcripts.slice(first, stop - first) for first, stop in self.cuts())


def renamed(column: pa.ChunkedArray, names: Mapping[str, str]) -> pa.Array:
    codes, old = encode(column)
    return pa.array([names.get(name, name) for name in old.to_pylist()], pa.string()).take(codes)


def arrange(
    annotation: Annotation, selection: Selection, shown_as: Mapping[str, str] | None = None
) -> Loci:
    """`shown_as` gives the output's name for the annotation's contigs."""
    transcripts, shown_as = annotation.transcripts, shown_as or {}
    chrom = renamed(transcripts["chrom"], shown_as)
    contig, names = encode_sorted(chrom)
    start, end = (on_one_axis(contig, to_numpy(transcripts[edge])) for edge in ("start", "end"))
    selected = np.ones(len(transcripts), bool)
    for trait, values in traits_of(selection).items():
        selected &= with_trait(transcripts, trait, values, annotation.trait_values[trait])
    if selection.gene:
        selected = selected & of_genes(transcripts, selection.gene)
    regions = None
    if selection.region:
        regions = _regions(selection, names.to_pylist(), shown_as)
        selected = selected & overlaps(start, end, regions)
    if selection and not selected.any():
        chosen = ", ".join(f"{kind} {some_of(v)}" for kind, v in vars(selection).items() if v)
        raise UsageError(f"no spliced transcript of the annotation matches {chosen}.")

    order, opens = loci_of(start, end)
    locus = np.cumsum(opens) - 1
    keep = (np.bincount(locus, weights=selected[order]) > 0)[locus]
    columns = dict(zip(transcripts.column_names, transcripts.columns, strict=True))
    table = pa.table(columns | {"chrom": chrom, "contig": contig, "selected": selected})
    return Loci(table.take(order[keep]).combine_chunks(), np.flatnonzero(opens[keep]), regions)


def loci_of(start: np.ndarray, end: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of transcripts on one axis, and which of them in that order open a locus."""
    order = np.argsort(start, kind="stable")
    reach = np.append(np.iinfo(np.int64).min, np.maximum.accumulate(end[order]))[:-1]
    return order, start[order] >= reach


def overlaps(start: np.ndarray, end: np.ndarray, regions: np.ndarray) -> np.ndarray:
    """Whether a region starts by the interval's last base, and reaches past its first."""
    return covered(end - 1, start + 1, regions[0], regions[1])


def _regions(selection: Selection, names: list[str], shown_as: Mapping[str, str]) -> np.ndarray:
    number = {name: index for index, name in enumerate(names)}
    number = {old: number[new] for old, new in shown_as.items() if new in number} | number
    known = ContigNames(number)
    rows = []
    for text in selection.region:
        region = Region(text) if text in number else Region.parse(text)
        if (name := known.match(region.contig)) is None:
            raise UsageError(
                f"region {text!r} is not CONTIG or CONTIG:START-END on a contig with spliced "
                f"transcripts ({some_of(names)})."
            )
        rows.append((number[name], region.start, region.end))
    contig, start, end = np.array(rows).T
    return np.array([on_one_axis(contig, start), on_one_axis(contig, end)])
