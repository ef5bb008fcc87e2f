"""Which bases of the genome a predictor's scores depend on.

A plugin declares that by the windows that it asks for, so it is watched scoring a few elements.
That takes in its features, its neighbours and the predictors that it needs.
"""

from functools import reduce

import numpy as np

from spliceanno.contract.batch import Batch, Reading
from spliceanno.contract.plugin import broke
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.scoring import scores_of
from spliceanno.contract.shapes import shape_of
from spliceanno.contract.sources import Spans

_WATCHED = 32


class Reach:
    def __init__(self, predictor: Predictor, sample: Batch) -> None:
        self.predictor, self.shape = predictor, shape_of(predictor)
        self._widest: dict[Reading, Reading] = {}
        if not self.shape.has_rows:  # it is told of the allele, and reads around that
            return
        longest = np.argsort(sample.length, kind="stable")[-1:]
        rows = np.union1d(np.arange(len(sample))[:: len(sample) // _WATCHED + 1], longest)
        watched = Batch(sample.elements, sample.scope.on(sample.scope.source), sample.rows[rows])
        for view in self.shape.views(watched).values():
            scores_of(predictor, view)
        for reading in watched.scope.readings:
            widest = self._widest.setdefault(_kind(reading), reading)
            start, stop = min(widest.start, reading.start), max(widest.stop, reading.stop)
            self._widest[_kind(reading)] = reading._replace(start=start, stop=stop)

    @property
    def margin(self) -> int:
        """How far it may lie outside an element's locus."""
        windows: list[Reading | range] = [
            *self._widest.values(),
            self.predictor.context or range(0),
        ]
        return max(abs(edge) for window in windows for edge in (window.start, window.stop)) + 2

    def stretches(self, batch: Batch) -> tuple[np.ndarray, Spans]:
        """Each stretch's element, and where it lies."""
        found = [(np.arange(len(batch)), spans) for spans in self.shape.declared_reach(batch)]
        for path, site, start, stop, clip in self._widest.values():
            read = reduce(Batch.follow, path, batch)
            spans = read.spans if site is None else read.around(site, start, stop)
            if clip:
                low, high = (
                    np.maximum(spans.start, read.spans.start),
                    np.minimum(spans.end, read.spans.end),
                )
                spans = spans._replace(start=low, end=high)
            rows = np.flatnonzero(read.present & (spans.end > spans.start))
            found.append((rows, spans.take(rows)))
        elements, stretches = zip(
            *found or [(batch.rows[:0], batch.spans.take(slice(0)))], strict=True
        )
        return np.concatenate(elements), Spans(*map(np.concatenate, zip(*stretches, strict=True)))

    def check(self, readings: set[Reading]) -> None:
        """A window that depends on the data may turn out wider than those that were seen."""
        context = self.predictor.context
        for reading in readings if self.shape.has_rows else ():
            widest = self._widest.get(_kind(reading), Reading(()))
            is_seen = widest.site == reading.site and _holds(widest, reading)
            if not is_seen and not (context and _holds(context, reading)):
                raise broke(
                    self.predictor,
                    f"for some elements it reads from {reading.start} to {reading.stop}, and for "
                    "others less, so variants there would be missed. Declare the widest "
                    "as `context`",
                )


def _kind(reading: Reading) -> Reading:
    return reading._replace(start=0, stop=0)


def _holds(outer: Reading | range, inner: Reading) -> bool:
    return outer.start <= inner.start and inner.stop <= outer.stop
