"""A batch of introns or exons, and the sequence around them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from spliceanno.arrays import gather, offsets_of
from spliceanno.contract.bases import PAD, complement
from spliceanno.errors import InputError

if TYPE_CHECKING:
    from spliceanno.contract.feature import Feature


class Source(Protocol):
    """Where a batch's bases come from: a genome, records in memory, or a genome with alleles."""

    def locate(
        self, contig: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Forward-strand base codes, and where in them each interval begins."""


class Spans(NamedTuple):
    """Where elements lie in their source."""

    contig: np.ndarray
    start: np.ndarray
    end: np.ndarray
    minus: np.ndarray

    def take(self, rows: np.ndarray | slice) -> Spans:
        return Spans(*(column[rows] for column in self))


class Sequences(NamedTuple):
    """Sequences end to end: number i is `codes[offsets[i]:offsets[i + 1]]`."""

    codes: np.ndarray
    offsets: np.ndarray


class Batch:
    """Introns or exons, as columns. Every sequence is in transcript direction."""

    def __init__(
        self,
        element: str,
        source: Source,
        spans: Spans,
        columns: Mapping[str, np.ndarray],
        origin: str,
    ) -> None:
        self.element = element
        self._source = source
        self._spans = spans
        self._columns = columns
        self._origin = origin
        self._computed: dict[object, np.ndarray] = {}
        self._sequences: Sequences | None = None

    def __len__(self) -> int:
        return len(self._spans.start)

    @property
    def length(self) -> np.ndarray:
        return self._spans.end - self._spans.start

    def __contains__(self, name: str) -> bool:
        return name in self._columns

    def column(self, name: str) -> np.ndarray:
        """`chrom`, `start`, `end`, `strand`, or another column; an error if the source lacks it."""
        if name not in self._columns:
            raise InputError(
                f"{self._origin} gives no {name!r}. Use a genome and an annotation, "
                "or a table with that column."
            )
        return self._columns[name]

    def take(self, rows: np.ndarray | slice) -> Batch:
        """The batch of these rows."""
        columns = {name: column[rows] for name, column in self._columns.items()}
        return Batch(self.element, self._source, self._spans.take(rows), columns, self._origin)

    def moved(self, source: Source, spans: Spans) -> Batch:
        """The same elements and columns, with their bases read from elsewhere."""
        return Batch(self.element, source, spans, self._columns, self._origin)

    def window(
        self, site: Literal["acceptor", "donor"], start: int, stop: int, *, clip: bool = False
    ) -> np.ndarray:
        """One read-only row of base codes per element, from `start` to `stop` around a splice site.

        Offset -1 is the last base before the junction and 0 the first after it. With `clip`, bases
        outside the element are PAD; without, the window runs on into the genome.
        """
        if site not in ("acceptor", "donor") or stop <= start:
            raise ValueError(f"no window from {start} to {stop} at site {site!r}")
        key = (site, start, stop, clip)
        if key not in self._computed:
            self._remember(key, self._cut_window(site, start, stop, clip))
        return self._computed[key]

    def sequences(self) -> Sequences:
        """Each element's whole sequence."""
        if self._sequences is None:
            contig, start, end, minus = self._spans
            bases, at = self._source.locate(contig, start, end)
            codes = gather(bases, at, self.length).copy()
            backwards = np.flatnonzero(minus)[::-1]
            flipped = complement(gather(bases, at[backwards], self.length[backwards])[::-1])
            codes[np.repeat(minus, self.length)] = flipped
            codes.flags.writeable = False
            self._sequences = Sequences(codes, offsets_of(self.length))
        return self._sequences

    def values(self, feature: Feature) -> np.ndarray:
        """A feature's columns, computed once per batch however many predictors ask."""
        if feature.fingerprint not in self._computed:
            self._remember(feature.fingerprint, feature.checked_transform(self))
        return self._computed[feature.fingerprint]

    def _remember(self, key: object, values: np.ndarray) -> None:
        self._computed[key] = values.view()
        self._computed[key].flags.writeable = False

    def _cut_window(self, site: str, start: int, stop: int, clip: bool) -> np.ndarray:
        contig, low, high, minus = self._spans
        width = stop - start
        if not len(self):
            return np.empty((0, width), np.uint8)
        at_three_prime_end = (site == "acceptor") == (self.element == "intron")
        junction = np.where(minus == at_three_prime_end, low, high)
        left = np.where(minus, junction - stop, junction + start)
        begin, end = left, left + width
        if clip:
            begin, end = np.clip(begin, low, high), np.clip(end, low, high)
        bases, at = self._source.locate(contig, begin, end)
        at = at - np.clip(begin - left, 0, width)
        if at.min() < 0 or at.max() + width > len(bases):
            bases, at = np.pad(bases, width), at + width
        codes = sliding_window_view(bases, width)[at]
        short = np.flatnonzero(end - begin < width)
        position = left[short, None] + np.arange(width)
        outside = (position < low[short, None]) | (position >= high[short, None])
        codes[short] = np.where(outside, PAD, codes[short])
        codes[minus] = complement(codes[minus, ::-1])
        return codes
