"""A batch of introns, exons or splice sites, and the sequence around them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np
import pyarrow as pa

from spliceanno.arrays import offsets_of, run_starts, to_numpy, with_gaps
from spliceanno.contract.bases import PAD, N
from spliceanno.contract.element_set import SITES, ElementSet, junctions
from spliceanno.contract.plugin import identity
from spliceanno.contract.sources import Sequences, Source, Spans, read_sequences, read_windows
from spliceanno.errors import InputError
from spliceanno.settings import BATCH_SIZE

if TYPE_CHECKING:
    from spliceanno.contract.feature import Feature

T = TypeVar("T")
_BASES_PER_BATCH = {"exon": 1 << 20, "intron": 1 << 26, "site": 1}
"""Exon features hold some tens of bytes for each base."""


class Reading(NamedTuple):
    """Bases that a plugin asked for: of which neighbour, and the window, or None for them all."""

    path: tuple[str, ...]
    site: str | None = None
    start: int = 0
    stop: int = 0
    clip: bool = False


@dataclass(frozen=True)
class Scope:
    """What the batches of one piece of work share."""

    source: Source
    origin: str
    """The input, as an error names it."""
    batch_size: int = BATCH_SIZE
    scores: dict[Any, Any] = field(default_factory=dict)
    readings: set[Reading] = field(default_factory=set)

    def on(self, source: Source) -> Scope:
        """With nothing remembered."""
        return replace(self, source=source, scores={}, readings=set())


class Batch:
    """Introns, exons or splice sites, as columns. Every sequence is in transcript direction."""

    def __init__(
        self,
        elements: ElementSet,
        scope: Scope,
        rows: np.ndarray | None = None,
        path: tuple[str, ...] = (),
    ) -> None:
        self.element = elements.element
        self.elements, self.scope, self.path = elements, scope, path
        self.rows = np.arange(len(elements)) if rows is None else rows
        self._remembered: dict[object, Any] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, name: str) -> bool:
        return name in self.elements.columns

    @cached_property
    def present(self) -> np.ndarray:
        """False for a neighbour that does not exist, or that the input cannot know."""
        return _read_only(self.rows >= 0)

    @cached_property
    def spans(self) -> Spans:
        spans = self.elements.spans.take(np.maximum(self.rows, 0))
        return spans._replace(end=np.where(self.present, spans.end, spans.start))

    @property
    def length(self) -> np.ndarray:
        return self.spans.end - self.spans.start

    def column(self, name: str) -> np.ndarray:
        """`chrom`, `start`, `phase` or another column; an error if the source lacks it."""
        if name not in self:
            raise self._lacks(repr(name), "a table with that column")
        values, rows = self.elements.column(name), self.rows[self.present]
        taken = to_numpy(values.take(rows)) if isinstance(values, pa.Array) else values[rows]
        return with_gaps(taken, self.present)

    def take(self, rows: np.ndarray | slice) -> Self:
        """The batch of these rows."""
        return type(self)(self.elements, self.scope, self.rows[rows], self.path)

    def parts(self) -> Iterator[Self]:
        """Pieces that are small enough to hand to a plugin."""
        if len(self) <= 1:
            return iter([self])
        by_bases = offsets_of(self.length)[:-1] // _BASES_PER_BATCH[self.element]
        firsts = np.flatnonzero(run_starts(np.arange(len(self)) // self.scope.batch_size, by_bases))
        if len(firsts) == 1:
            return iter([self])
        return (self.take(slice(first, stop)) for first, stop in pairwise([*firsts, len(self)]))

    @property
    def upstream(self) -> Batch:
        """The intron before each exon, or the exon before each intron."""
        return self.follow("upstream")

    @property
    def downstream(self) -> Batch:
        return self.follow("downstream")

    def sites(self, site: str) -> Batch:
        """Each element's `acceptor` or `donor`, as a batch of splice sites."""
        return self.follow(site)

    def follow(self, link: str) -> Batch:
        if link not in self._remembered:
            found = self.elements.link(link)
            if found is None and link.startswith("same "):
                return self
            if found is None:
                raise self._lacks(f"{link} neighbours", "an exon table")
            rows = np.full(len(self), -1)
            rows[self.present] = found[1][self.rows[self.present]]
            self._remembered[link] = Batch(found[0], self.scope, rows, (*self.path, link))
        return self._remembered[link]

    def window(
        self, site: str, start: int, stop: int, *, clip: bool = False, lenient: bool = False
    ) -> np.ndarray:
        """One read-only row of base codes per element, from `start` to `stop` around a splice site.

        Offset -1 is the last base before the junction and 0 the first after it. With `clip`, bases
        outside the element are PAD; without, the window runs on into the genome. With `lenient`,
        bases that a table lacks are N, not an error.
        """
        if site not in (("site",) if self.element == "site" else SITES) or stop <= start:
            raise ValueError(f"no window from {start} to {stop} at {site!r} of {self.element}s")
        self.scope.readings.add(Reading(self.path, site, start, stop, clip))
        lenient = lenient and not self.cached(Batch._is_in_source, site, start, stop)
        return self.cached(Batch._cut_window, site, start, stop, clip, lenient)

    def sequences(self) -> Sequences:
        """Each element's whole sequence."""
        self.scope.readings.add(Reading(self.path))
        return self.cached(Batch._read_sequences)

    def values(self, feature: Feature) -> np.ndarray:
        """A feature's columns, computed once per batch however many predictors ask."""
        from spliceanno.contract.feature import transformed

        key = identity(feature)
        if key not in self._remembered:
            self._remembered[key] = _read_only(transformed(feature, self))
        return self._remembered[key]

    def cached(self, function: Callable[..., T], *arguments: Any) -> T:
        """`function(batch, *arguments)`, computed once per batch."""
        if (key := (function, *arguments)) not in self._remembered:
            self._remembered[key] = _read_only(function(self, *arguments))
        return self._remembered[key]

    def forget(self) -> None:
        """Free what was cached now: a plugin's result may refer back to its batch."""
        self._remembered.clear()

    def around(self, site: str, start: np.ndarray | int, stop: np.ndarray | int) -> Spans:
        """Where a window lies in the source."""
        return self.spans.around(junctions(self.element, self.spans, site), start, stop)

    def _read_sequences(self) -> Sequences:
        codes, offsets = read_sequences(self.scope.source, self.spans)
        return Sequences(_read_only(codes), offsets)

    def _is_in_source(self, site: str, start: int, stop: int) -> bool:
        windows = self.around(site, start, stop)
        low, high = self.scope.source.extent(windows.contig)
        return bool(((low <= windows.start) & (windows.end <= high)).all())

    def _cut_window(
        self, site: str, start: int, stop: int, clip: bool, lenient: bool
    ) -> np.ndarray:
        if not self.present.all():
            codes = np.full((len(self), stop - start), PAD if clip else N, np.uint8)
            codes[self.present] = self.take(self.present)._cut_window(
                site, start, stop, clip, lenient
            )
            return codes
        source, windows, width = self.scope.source, self.around(site, start, stop), stop - start
        if lenient:
            codes = read_windows(source, windows, width, source.extent(windows.contig), N)
            return (
                np.where(self.is_inside(site, np.arange(start, stop)), codes, np.uint8(PAD))
                if clip
                else codes
            )
        within = (self.spans.start, self.spans.end) if clip else None
        return read_windows(source, windows, width, within, PAD)

    def is_inside(self, site: str, offsets: np.ndarray) -> np.ndarray:
        """By element and offset."""
        ends_at_site = (site == "acceptor") == (self.element == "intron")
        depth = -1 - offsets if ends_at_site else offsets
        return (depth >= 0) & (depth < self.length[:, None])

    def _lacks(self, what: str, remedy: str) -> InputError:
        return InputError(
            f"{self.scope.origin} gives no {what}. Use a genome and an annotation, or {remedy}."
        )


def _read_only(values: T) -> T:
    if not isinstance(values, np.ndarray):
        return values
    view = values.view()
    view.flags.writeable = False
    return view
