"""Every exon of every transcript, as flat columns, and where it lies in its mRNA."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from spliceanno.arrays import encode_sorted, offsets_of, on_one_axis, to_numpy, whole
from spliceanno.inputs.annotation.parts import MINUS, Mark


class Occurrences:
    """A row per exon of each transcript, along the genome. An intron goes by the exon after it."""

    def __init__(self, transcripts: pa.Table) -> None:
        self.transcripts = transcripts
        self.start, self.end = (
            to_numpy(whole(transcripts[edge]).flatten()) for edge in ("exon_starts", "exon_ends")
        )
        self.counts = to_numpy(pc.list_value_length(transcripts["exon_starts"]))
        self.firsts = offsets_of(self.counts)[:-1]
        self.owner = np.repeat(np.arange(len(self.counts)), self.counts)
        self.contig, self.strand = self.each("contig"), self.each("strand")
        self.minus = self.strand == MINUS
        self.has_left = np.ones(len(self.owner), bool)
        self.has_left[self.firsts] = False
        self.has_right = np.roll(self.has_left, -1)
        self.after_intron = np.flatnonzero(self.has_left)
        self._names: dict[str, tuple[np.ndarray, pa.Array]] = {}

    def each(self, column: str) -> np.ndarray:
        """A column of the transcripts, for each of their exons."""
        return to_numpy(self.transcripts[column])[self.owner]

    def has_mark(self, mark: Mark) -> np.ndarray:
        """By transcript."""
        return to_numpy(self.transcripts["marks"]) & mark.value > 0

    def axis(self, rows: np.ndarray | slice, position: np.ndarray) -> np.ndarray:
        return on_one_axis(self.contig[rows], position)

    def names(self, column: str) -> tuple[np.ndarray, pa.Array]:
        """Each transcript's number among the sorted names, and those names."""
        if column not in self._names:
            self._names[column] = encode_sorted(self.transcripts[column])
        return self._names[column]

    @cached_property
    def mrna_length(self) -> np.ndarray:
        return np.add.reduceat(self.end - self.start, self.firsts)

    @cached_property
    def mrna_position(self) -> np.ndarray:
        """How many bases of the mRNA come before each exon."""
        left = offsets_of(self.end - self.start)
        on_left = left[:-1] - left[self.firsts][self.owner]
        on_right = self.mrna_length[self.owner] - on_left - (self.end - self.start)
        return np.where(self.minus, on_right, on_left)

    @cached_property
    def cds(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each CDS starts and ends in its mRNA: NaN if unknown, equal if there is none."""

        def bases_left_of(column: str) -> np.ndarray:
            edge = to_numpy(self.transcripts[column].cast(pa.float64()))[self.owner]
            return np.add.reduceat(np.clip(edge, self.start, self.end) - self.start, self.firsts)

        low, high, minus = (
            bases_left_of("cds_start"),
            bases_left_of("cds_end"),
            self.minus[self.firsts],
        )
        return np.where(minus, self.mrna_length - high, low), np.where(
            minus, self.mrna_length - low, high
        )

    @cached_property
    def coding_bases(self) -> np.ndarray:
        first, last = self.mrna_position, self.mrna_position + self.end - self.start
        start, end = (edge[self.owner] for edge in self.cds)
        return np.clip(end, first, last) - np.clip(start, first, last)

    @cached_property
    def preference(self) -> np.ndarray:
        """By transcript: 0 for MANE Select, 1 if else canonical, 2, or 3 for a bare junction."""
        marks = (Mark.MANE_SELECT, Mark.CANONICAL, Mark.JUNCTION)
        return np.select([self.has_mark(mark) for mark in marks], [0, 1, 3], 2)

    @cached_property
    def rank(self) -> np.ndarray:
        """Each transcript's place, by longest CDS, then longest mRNA, then id."""
        cds_length = np.nan_to_num(self.cds[1] - self.cds[0])
        keys = (
            self.start[self.firsts],
            self.names("transcript")[0],
            -self.mrna_length,
            -cds_length,
        )
        return np.argsort(np.lexsort(keys))
