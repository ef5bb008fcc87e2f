"""The distinct introns, 3' splice sites and internal exons of a set of transcripts."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import (
    covered,
    distinct,
    encode_sorted,
    offsets_of,
    on_one_axis,
    run_starts,
    to_numpy,
    whole,
)
from spliceanno.inputs.annotation.loci import overlaps
from spliceanno.inputs.annotation.parts import MINUS, UNSTRANDED

STRANDS = np.array(["+", "-", "."])
NAME_COLUMNS = {"genes": "gene", "gene_ids": "gene_id", "transcripts": "transcript"}
_NEVER = np.iinfo(np.int64).max


@dataclass
class Elements:
    """A table in track order, and how many elements were left out of it, by reason."""

    table: pa.Table
    skipped: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, column: str) -> np.ndarray:
        return to_numpy(self.table[column])

    def take(self, rows: np.ndarray) -> "Elements":
        return Elements(self.table.take(rows), self.skipped)

    def without(self, reasons: dict[str, np.ndarray]) -> "Elements":
        """Each element that goes is counted once, under its first reason."""
        keep, skipped = np.ones(len(self), bool), self.skipped.copy()
        for reason, mask in reasons.items():
            skipped[reason] += int((keep & mask).sum())
            keep &= ~mask
        return Elements(self.table if keep.all() else self.table.filter(keep), +skipped)


class Splicing:
    """Elements of whole loci, with `chrom sequence start end strand genes gene_ids transcripts`."""

    def __init__(
        self, transcripts: pa.Table, min_intron: int, regions: np.ndarray | None = None
    ) -> None:
        self.transcripts, self.min_intron, self.regions = transcripts, min_intron, regions
        self.start, self.end = (
            to_numpy(whole(transcripts[edge]).flatten()) for edge in ("exon_starts", "exon_ends")
        )
        counts = to_numpy(pc.list_value_length(transcripts["exon_starts"]))
        self.owner = np.repeat(np.arange(len(counts)), counts)
        self.contig, self.strand, self.selected = (
            to_numpy(transcripts[column])[self.owner] for column in ("contig", "strand", "selected")
        )
        self.follows = np.ones(len(self.owner), bool)
        self.follows[offsets_of(counts)[:-1]] = False
        # One row per intron of each transcript, named by the exon after it.
        self.after = np.flatnonzero(self.follows)
        self.intron_start, self.intron_end = self.end[self.after - 1], self.start[self.after]
        self.is_long = self.intron_end - self.intron_start >= min_intron

    @cached_property
    def introns(self) -> Elements:
        start, end = self.intron_start, self.intron_end
        first, group = distinct(self._axis(self.after, start), end * 4 + self.strand[self.after])
        introns = self._elements(self.after, start, end, first, group, {})
        return introns.without({"too_short": introns["end"] - introns["start"] < self.min_intron})

    @cached_property
    def acceptors(self) -> Elements:
        """The longest intron of each distinct 3' splice site, in the order of those sites."""
        rows = np.flatnonzero(self.is_long)
        rows = rows[np.argsort(self.intron_start[rows] - self.intron_end[rows], kind="stable")]
        after, start, end = self.after[rows], self.intron_start[rows], self.intron_end[rows]
        site = np.where(self.strand[after] == MINUS, start, end - 1)
        first, group = distinct(self._axis(after, site) * 4 + self.strand[after])
        return self._elements(after, start, end, first, group, {})

    @cached_property
    def exons(self) -> Elements:
        rows = np.flatnonzero(self.follows & np.append(self.follows[1:], False)[: len(self.owner)])
        start, end, strand = self.start[rows], self.end[rows], self.strand[rows]
        first, group = distinct(self._axis(rows, start), end * 4 + strand)
        left, right = start - self.end[rows - 1], self.start[rows + 1] - end

        def shortest(lengths: np.ndarray) -> np.ndarray:
            least = np.full(len(first), _NEVER)
            np.minimum.at(least, group, np.where(lengths >= self.min_intron, lengths, _NEVER))
            return least

        def in_any(flags: np.ndarray) -> np.ndarray:
            return np.bincount(group, weights=flags, minlength=len(first)) > 0

        coding = self.transcripts["coding"]
        upstream, downstream = np.where(strand == MINUS, (right, left), (left, right))
        columns = {
            "upstream_intron_length": shortest(upstream),
            "downstream_intron_length": shortest(downstream),
            "coding": pa.nulls(len(first), pa.bool_())
            if coding.null_count
            else in_any(to_numpy(coding)[self.owner[rows]]),
            "skipped_in_annotation": in_any(self._is_skipped(rows)),
        }
        exons = self._elements(rows, start, end, first, group, columns)
        flanks = np.maximum(exons["upstream_intron_length"], exons["downstream_intron_length"])
        return exons.without({"flanking_intron_too_short": flanks == _NEVER})

    def _is_skipped(self, rows: np.ndarray) -> np.ndarray:
        """Whether an intron spans the exon: one of its gene, or from the same splice site."""
        gene = self._names["gene_id"][0][self.owner]
        skipped = np.zeros(len(rows), bool)
        for of_exon, of_intron in (
            (gene[rows], gene[self.after]),
            (self.end[rows - 1], self.intron_start),
            (self.start[rows + 1], self.intron_end),
        ):
            both = np.append(rows, self.after)
            kin = distinct(self._axis(both, np.append(of_exon, of_intron)) * 4 + self.strand[both])[
                1
            ]
            exon_kin, intron_kin = kin[: len(rows)], kin[len(rows) :]
            skipped |= covered(
                on_one_axis(exon_kin, self.start[rows]),
                on_one_axis(exon_kin, self.end[rows]),
                on_one_axis(intron_kin, self.intron_start),
                on_one_axis(intron_kin, self.intron_end),
            )
        return skipped

    def _axis(self, rows: np.ndarray, position: np.ndarray) -> np.ndarray:
        return on_one_axis(self.contig[rows], position)

    @cached_property
    def _names(self) -> dict[str, tuple[np.ndarray, pa.Array]]:
        return {column: encode_sorted(self.transcripts[column]) for column in NAME_COLUMNS.values()}

    def _elements(
        self,
        rows: np.ndarray,
        start: np.ndarray,
        end: np.ndarray,
        first: np.ndarray,
        group: np.ndarray,
        columns: dict[str, np.ndarray | pa.Array],
    ) -> Elements:
        """One element per group, with the sorted, distinct names of its selected transcripts."""
        chosen = self.selected[rows]
        if self.regions is not None:
            chosen = chosen & overlaps(self._axis(rows, start), self._axis(rows, end), self.regions)
        table = {
            "chrom": self.transcripts["chrom"].take(self.owner[rows[first]]),
            "sequence": self.transcripts["sequence"].take(self.owner[rows[first]]),
            "start": start[first],
            "end": end[first],
            "strand": pa.array(STRANDS.tolist()).take(self.strand[rows[first]]),
            "minus": self.strand[rows[first]] == MINUS,
            "unstranded": self.strand[rows[first]] == UNSTRANDED,
        }
        for plural, column in NAME_COLUMNS.items():
            codes, names = self._names[column]
            code = codes[self.owner[rows]]
            named = chosen & (to_numpy(pc.binary_length(names)) > 0)[code]
            pairs = np.sort(group[named] * len(names) + code[named])
            element, name = np.divmod(pairs[run_starts(pairs)], max(len(names), 1))
            offsets = offsets_of(np.bincount(element, minlength=len(first))).astype(np.int32)
            table[plural] = pa.ListArray.from_arrays(offsets, names.take(name))
        wanted = np.bincount(group, weights=chosen, minlength=len(first)) > 0
        everything = pa.table(table | columns)
        return Elements(everything if wanted.all() else everything.filter(wanted))
