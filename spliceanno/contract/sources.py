"""Reading stretches of bases, 5' to 3', from wherever they are kept."""

from typing import NamedTuple, Protocol

import numpy as np

from spliceanno.arrays import gather, offsets_of, windows_at
from spliceanno.contract.bases import reverse_complement


class Source(Protocol):
    """A genome, records in memory, or either of them with alleles written in."""

    def locate(
        self, contig: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Forward-strand base codes, and where in them each interval begins."""

    def extent(self, contig: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From where to where `locate` can answer."""


class Spans(NamedTuple):
    """Where things lie in their source."""

    contig: np.ndarray
    start: np.ndarray
    end: np.ndarray
    minus: np.ndarray

    def take(self, rows: np.ndarray | slice) -> "Spans":
        return Spans(*(column[rows] for column in self))

    def edge(self, three_prime: bool) -> np.ndarray:
        return np.where(self.minus == three_prime, self.start, self.end)

    def around(self, point: np.ndarray, start: np.ndarray | int, stop: np.ndarray | int) -> "Spans":
        """From offset `start` to `stop` of each point, in the direction of its strand."""
        low = np.where(self.minus, point - stop, point + start)
        return Spans(self.contig, low, low + (stop - start), self.minus)


class Sequences(NamedTuple):
    """Sequences end to end: number i is `codes[offsets[i]:offsets[i + 1]]`."""

    codes: np.ndarray
    offsets: np.ndarray


def read_sequences(source: Source, spans: Spans) -> Sequences:
    length = spans.end - spans.start
    bases, at = source.locate(spans.contig, spans.start, spans.end)
    codes = gather(bases, at, length)
    backwards = np.flatnonzero(spans.minus)[::-1]
    flipped = reverse_complement(gather(bases, at[backwards], length[backwards]))
    codes[np.repeat(spans.minus, length)] = flipped
    return Sequences(codes, offsets_of(length))


def read_windows(
    source: Source,
    windows: Spans,
    width: int,
    within: tuple[np.ndarray, np.ndarray] | None = None,
    fill: int = 0,
) -> np.ndarray:
    """One row per window. Bases outside the bounds `within` are not read, and become `fill`."""
    if not len(windows.start):
        return np.empty((0, width), np.uint8)
    low, high = within or (windows.start, windows.end)
    begin, end = np.clip(windows.start, low, high), np.clip(windows.end, low, high)
    bases, at = source.locate(windows.contig, begin, end)
    at = at - np.clip(begin - windows.start, 0, width)
    if at.min() < 0 or at.max() + width > len(bases):
        bases, at = np.pad(bases, width), at + width
    codes = windows_at(bases, at, width)
    if len(cut := np.flatnonzero(end - begin < width)):
        position = windows.start[cut, None] + np.arange(width)
        outside = (position < low[cut, None]) | (position >= high[cut, None])
        codes[cut] = np.where(outside, fill, codes[cut])
    if len(minus := np.flatnonzero(windows.minus)):
        # End to end, they are turned round in one pass, which also reverses their order.
        turned = reverse_complement(codes.take(minus, axis=0).ravel())
        codes[minus[::-1]] = turned.reshape(-1, width)
    return codes
