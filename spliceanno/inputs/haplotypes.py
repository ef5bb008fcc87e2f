"""A genome with one allele written in, as a source of bases."""

from typing import NamedTuple

import numpy as np

from spliceanno.arrays import ranges
from spliceanno.contract.bases import complement
from spliceanno.contract.batch import Batch, Spans
from spliceanno.inputs.genome import Genome


class Edits(NamedTuple):
    """One allele at one intron each. Offsets follow the transcript; 0 is the exon's start."""

    introns: Spans
    start: np.ndarray
    stop: np.ndarray
    alt_at: np.ndarray
    alt_length: np.ndarray
    alt_codes: np.ndarray
    """Forward-strand bases of all alleles, end to end."""

    @property
    def growth(self) -> np.ndarray:
        return self.alt_length - (self.stop - self.start)

    def take(self, rows: np.ndarray | slice) -> "Edits":
        start, stop, at, length = (column[rows] for column in self[1:5])
        return Edits(self.introns.take(rows), start, stop, at, length, self.alt_codes)


class Haplotypes:
    """Each edit is a contig of its own, in offsets from its acceptor.

    `shift` says where the acceptor lies after the edit: by the edit's growth if the edit is
    upstream of it, or by 0 if it is downstream.
    """

    def __init__(self, genome: Genome, edits: Edits, shift: np.ndarray) -> None:
        self.genome, self.edits, self.shift = genome, edits, shift

    def locate(
        self, contig: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        width = int((end - start).max(initial=1))
        return self.window(start, width, contig).ravel(), np.arange(len(contig)) * width

    def window(
        self, first: np.ndarray | int, width: int, rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        edits, first = self.edits.take(rows), first + self.shift[rows]
        codes = reference_window(self.genome, edits.introns, first, width).copy()
        into_alt = np.clip(first - edits.start, -width, None)
        moved = np.flatnonzero(edits.growth)
        after = reference_window(
            self.genome, edits.introns.take(moved), (first - edits.growth)[moved], width
        )
        codes[moved] = np.where(into_alt[moved, None] + np.arange(width) < 0, codes[moved], after)
        # The part of each ALT that falls inside the window.
        low = np.maximum(into_alt, 0)
        count = np.maximum(np.minimum(edits.alt_length, into_alt + width) - low, 0)
        row, index = np.repeat(np.arange(len(codes)), count), ranges(low, count)
        minus = edits.introns.minus[row]
        alt = edits.alt_codes[
            edits.alt_at[row] + np.where(minus, edits.alt_length[row] - 1 - index, index)
        ]
        codes[row, index - into_alt[row]] = np.where(minus, complement(alt), alt)
        return codes


def reference_window(
    genome: Genome, introns: Spans, first: np.ndarray | int, width: int
) -> np.ndarray:
    """`width` bases from each intron's own first offset."""
    contig, start, end, minus = introns
    edge = np.where(minus, start - first, end + first)
    return Batch("intron", genome, Spans(contig, edge, edge, minus), {}, "").window(
        "acceptor", 0, width
    )
