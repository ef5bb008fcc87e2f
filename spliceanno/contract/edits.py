"""Alleles in one form, however they were spelt, and a source with one of them written in."""

from typing import NamedTuple

import numpy as np

from spliceanno.arrays import gather, offsets_of, ranges
from spliceanno.contract.bases import N
from spliceanno.contract.sources import Sequences, Source, Spans, read_windows

_FIRST_LOOK = 8


class Edits(NamedTuple):
    """The bases from `start` to `end` become `length` others. All is on the forward strand.

    An insertion or deletion in a repeat could as well lie up to `left` or `right` bases away:
    without one CA, `T CA CA G` is `T CA G`, whichever of the two went.
    """

    contig: np.ndarray
    start: np.ndarray
    end: np.ndarray
    left: np.ndarray
    right: np.ndarray
    at: np.ndarray
    length: np.ndarray
    codes: np.ndarray
    """The new bases of all edits; each one's begin at `at`."""

    @property
    def growth(self) -> np.ndarray:
        return self.length - (self.end - self.start)

    def take(self, rows: np.ndarray | slice) -> "Edits":
        return Edits._make([*(column[rows] for column in self[:-1]), self.codes])

    def is_left_of(self, point: np.ndarray) -> np.ndarray:
        """Whether it can be placed so that it ends by this point."""
        return self.end - self.left <= point

    def is_right_of(self, point: np.ndarray) -> np.ndarray:
        return self.start + self.right >= point

    def changes(self, start: np.ndarray, end: np.ndarray) -> np.ndarray:
        """False where it can be placed outside the stretch, or changes nothing."""
        is_real = (self.end > self.start) | (self.length > 0)
        return is_real & ~self.is_left_of(start) & ~self.is_right_of(end)


def edits_of(
    source: Source, contig: np.ndarray, start: np.ndarray, ref: Sequences, alt: Sequences
) -> Edits:
    """From alleles as a VCF has them: without the bases that REF and ALT share at either end."""
    ref_length, alt_length = np.diff(ref.offsets), np.diff(alt.offsets)
    shorter = np.minimum(ref_length, alt_length)
    tail = _shared(ref.codes, ref.offsets[1:] - 1, alt.codes, alt.offsets[1:] - 1, shorter, -1)
    head = _shared(ref.codes, ref.offsets[:-1], alt.codes, alt.offsets[:-1], shorter - tail, 1)
    none = np.zeros(len(start), np.int64)
    end, at, length = start + ref_length - tail, alt.offsets[:-1] + head, alt_length - head - tail
    return with_leeway(source, Edits(contig, start + head, end, none, none, at, length, alt.codes))


def _shared(
    one: np.ndarray,
    at: np.ndarray,
    other: np.ndarray,
    other_at: np.ndarray,
    most: np.ndarray,
    step: int,
) -> np.ndarray:
    """For how many steps, up to `most`, each pair of sequences agrees."""
    row, steps = np.repeat(np.arange(len(most)), most), ranges(0 * most, most)
    differs = one[at[row] + step * steps] != other[other_at[row] + step * steps]
    agreed = most.copy()
    np.minimum.at(agreed, row[differs], steps[differs])
    return agreed


def with_leeway(source: Source, edits: Edits) -> Edits:
    """An indel can move as far as the sequence with it reads like the sequence without."""
    indels = np.flatnonzero(
        (edits.growth != 0) & ((edits.length == 0) | (edits.start == edits.end))
    )
    edited, leeway = Edited(source, edits), np.zeros((2, len(edits.start)), np.int64)
    for leftwards, far in zip((True, False), leeway, strict=True):
        rows, width = indels, _FIRST_LOOK
        while len(rows):
            point = edits.end[rows] if leftwards else edits.start[rows]
            shift = edits.growth[rows] if leftwards else 0
            bases = [
                _look(where, contig, at, far[rows], width, leftwards)
                for where, contig, at in (
                    (source, edits.contig[rows], point),
                    (edited, rows, point + shift),
                )
            ]
            stops = (bases[0] != bases[1]) | (bases[0] == N)
            far[rows] += np.where(stops.any(axis=1), stops.argmax(axis=1), width)
            rows, width = rows[~stops.any(axis=1)], 4 * width
    return edits._replace(left=leeway[0], right=leeway[1])


def _look(
    source: Source,
    contig: np.ndarray,
    point: np.ndarray,
    skip: np.ndarray,
    width: int,
    leftwards: bool,
) -> np.ndarray:
    windows = Spans(contig, point, point, np.full(len(point), leftwards)).around(
        point, skip, skip + width
    )
    return read_windows(source, windows, width, source.extent(contig), N)


class Edited:
    """A source whose contig i is the contig of edit i, with that edit alone."""

    def __init__(self, source: Source, edits: Edits) -> None:
        self.source, self.edits = source, edits

    def extent(self, contig: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        edits = self.edits.take(contig)
        low, high = self.source.extent(edits.contig)
        return low, high + edits.growth

    def locate(
        self, contig: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        edits = self.edits.take(contig)
        # Each interval is three pieces, any of them empty: before the edit, new, and after it.
        new_start = np.clip(edits.start, start, end)
        new_end = np.clip(edits.start + edits.length, start, end)
        lengths = np.column_stack([new_start - start, new_end - new_start, end - new_end])
        old_start = np.column_stack([start, new_end - edits.growth])
        row, side = np.nonzero(lengths[:, ::2])
        low = old_start[row, side]
        old, old_at = self.source.locate(edits.contig[row], low, low + lengths[row, 2 * side])

        piece_at = np.zeros_like(lengths)
        piece_at[row, 2 * side] = old_at
        piece_at[:, 1] = len(old) + edits.at + np.clip(new_start - edits.start, 0, edits.length)
        codes = gather(np.append(old, edits.codes), piece_at.ravel(), lengths.ravel())
        return codes, offsets_of(end - start)[:-1]
