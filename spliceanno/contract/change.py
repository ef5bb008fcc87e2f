"""Elements before and after an allele is written in.

Everything follows from the edited sequence, never from the allele's spelling. An indel that could
lie on either side of a splice site is put where it leaves the site whole, in the exon if possible.
"""

from __future__ import annotations

from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np

from spliceanno.contract.bases import N
from spliceanno.contract.batch import Batch
from spliceanno.contract.edits import Edited, Edits
from spliceanno.contract.element_set import SITES, ElementSet, Link, junctions
from spliceanno.contract.sources import Spans, read_windows

_SHORTEST_INTRON = 4


class Stretch(NamedTuple):
    """Offsets `start` to `stop` of the reference become `stop - start + growth` other bases."""

    start: np.ndarray
    stop: np.ndarray
    growth: np.ndarray


class Change(Batch):
    """A batch of reference elements with one allele each; `after` is the batch with the alleles."""

    def __init__(self, before: Batch, edits: Edits) -> None:
        super().__init__(before.elements, before.scope, before.rows, before.path)
        self.before, self.edits = before, edits

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.before.take(rows), self.edits.take(rows))

    @cached_property
    def after(self) -> Batch:
        edited = Edited(self.scope.source, self.edits)
        return Batch(_edited_set(self.before, self.edits), self.scope.on(edited))

    def alters(self, site: str) -> np.ndarray:
        """Whether the intron's two bases at this splice site are changed or removed."""
        return self.cached(Change._alters, site)

    def _alters(self, site: str) -> np.ndarray:
        point, intron_left = junctions(self.element, self.spans, site), self._intron_is_left(site)
        first = np.where(intron_left, point - 2, point)
        altered = self.edits.changes(first, first + 2)
        # A substitution of several bases may still leave these two as they were.
        if len(swaps := np.flatnonzero(altered & (self.edits.growth == 0))):
            window = (site, -2, 0) if site == "acceptor" else (site, 0, 2)
            swapped = self.take(swaps)
            altered[swaps] = (
                swapped.window(*window, lenient=True) != swapped.after.window(*window, lenient=True)
            ).any(axis=1)
        if self.element == "intron":
            return altered | (self.after.length < _SHORTEST_INTRON)
        return altered & self.has(site)

    def has(self, site: str) -> np.ndarray:
        """False for the start of a first exon and the end of a last one."""
        if self.element == "intron":
            return np.ones(len(self), bool)
        return (self.upstream if site == "acceptor" else self.downstream).present

    def stretch(self, site: str) -> Stretch:
        """The edit in offsets from this site, placed as far from it as it can go."""
        edits, point = self.edits, junctions(self.element, self.spans, site)
        in_exon = np.where(
            self._intron_is_left(site), edits.is_right_of(point), edits.is_left_of(point)
        )
        goes_left = self._intron_is_left(site) != in_exon
        shift = np.where(goes_left, -edits.left, edits.right) - point
        start, end = edits.start + shift, edits.end + shift
        minus = self.spans.minus
        return Stretch(np.where(minus, -end, start), np.where(minus, -start, end), edits.growth)

    def origin(self, site: str, offsets: np.ndarray) -> np.ndarray:
        """The reference's offsets for these after the edit; NaN for an inserted base."""
        start, stop, growth = (column[:, None] for column in self.stretch(site))
        is_upstream = (stop < 0) | ((start < 0) & (stop <= 0)) | ((stop == 0) & (site == "donor"))
        moves = np.where(is_upstream, offsets < stop, offsets >= start)
        origin = offsets + np.where(is_upstream, growth, -growth) * moves
        is_new = moves & np.where(is_upstream, origin >= stop, origin < start)
        return np.where(is_new, np.nan, origin)

    def position(self, site: str, offsets: np.ndarray) -> np.ndarray:
        """The reference's position of one offset per element, counted from 1 as in a VCF."""
        point = junctions(self.element, self.spans, site)
        return np.where(self.spans.minus, point - offsets, point + offsets + 1)

    def around_edit(self, site: str, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """Base codes before and after, from the first base of `stretch(site)`."""
        first = self.stretch(site).start
        before = self.around(site, first + start, first + stop)
        shift = np.where(before.minus, self.edits.growth, 0)
        after = Spans(np.arange(len(self)), before.start + shift, before.end + shift, before.minus)
        old, new = (
            read_windows(source, spans, stop - start, source.extent(spans.contig), N)
            for source, spans in ((self.scope.source, before), (self.after.scope.source, after))
        )
        return old, new

    def _intron_is_left(self, site: str) -> np.ndarray:
        return self.spans.minus != (site == "acceptor")


def _edited_set(before: Batch, edits: Edits) -> ElementSet:
    """The elements where the edits have moved them. Their columns stay the reference's."""
    is_intron = before.element == "intron"
    start = _moved(before.spans.start, edits, intron_is_left=not is_intron)
    end = _moved(before.spans.end, edits, intron_is_left=is_intron)
    # An element that is deleted keeps one base: no plugin is asked about one of no length.
    is_gone = end <= start
    start = np.where(is_gone & before.spans.minus, end - 1, start)
    end = np.where(is_gone, start + 1, end)
    spans = Spans(np.arange(len(before)), start, end, before.spans.minus)

    def linked(name: str) -> Link:
        other = before.follow(name)
        return _edited_set(other, edits), np.where(other.present, np.arange(len(other)), -1)

    columns = {name: partial(before.column, name) for name in before.elements.columns}
    links = {name: partial(linked, name) for name in before.elements.links if name not in SITES}
    return ElementSet(before.element, spans, columns, links)


def _moved(point: np.ndarray, edits: Edits, intron_is_left: bool) -> np.ndarray:
    """A junction follows its exon. One that is deleted lies where the exon's remains begin."""
    growth = edits.growth
    if intron_is_left:
        stays, within = edits.is_right_of(point), edits.start - edits.left + edits.length
        moved = np.where(stays, point, np.where(edits.is_left_of(point), point + growth, within))
    else:
        follows, within = edits.is_left_of(point), edits.start + edits.right
        moved = np.where(follows, point + growth, np.where(edits.is_right_of(point), point, within))
    return np.where(growth == 0, point, moved)
