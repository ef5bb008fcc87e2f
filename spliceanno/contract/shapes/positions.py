"""One score per position: at fixed offsets from a splice site, or over the whole element."""

from abc import abstractmethod

import numpy as np

from spliceanno.arrays import first_highest, offsets_of, ranges, run_starts, significant
from spliceanno.contract.bases import N, letters
from spliceanno.contract.batch import Batch
from spliceanno.contract.element_set import junctions
from spliceanno.contract.examples import Examples
from spliceanno.contract.shapes.shape import (
    MOST_UNKNOWN,
    Marks,
    Reasons,
    Rows,
    Shape,
    ranked_last,
    ranking_figures,
)
from spliceanno.contract.sources import Spans
from spliceanno.errors import InputError

TOP_K = (1, 2, 3, 5, 10)


class Positions(Shape):
    """A cell is a place in the flattened scores, where each element has one run."""

    is_per_position = True
    label_column = "offsets"

    @property
    @abstractmethod
    def anchor(self) -> str: ...

    @property
    @abstractmethod
    def first_offset(self) -> int: ...

    @abstractmethod
    def widths(self, batch: Batch) -> np.ndarray: ...

    @abstractmethod
    def bases(self, batch: Batch) -> np.ndarray:
        """In the shape of the scores; PAD past the element's far end."""

    @abstractmethod
    def best_cells(self, scores: np.ndarray, batch: Batch) -> np.ndarray: ...

    def cells(self, batch: Batch, element: np.ndarray, offset: np.ndarray) -> np.ndarray:
        return offsets_of(self.widths(batch))[element] + offset - self.first_offset

    def whose(self, batch: Batch, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's element and offset."""
        starts = offsets_of(self.widths(batch))
        element = np.searchsorted(starts, cells, side="right") - 1
        return element, cells - starts[element] + self.first_offset

    def position(self, batch: Batch, element: np.ndarray, offset: np.ndarray) -> np.ndarray:
        point = junctions(batch.element, batch.spans, self.anchor)[element]
        return np.where(batch.spans.minus[element], point - 1 - offset, point + offset)

    def at(self, values: np.ndarray, batch: Batch, offsets: np.ndarray | None) -> np.ndarray:
        assert offsets is not None
        return values.ravel()[self.cells(batch, np.arange(len(batch)), offsets)]

    def best(self, scores: np.ndarray, batch: Batch) -> np.ndarray:
        return scores.ravel()[self.best_cells(scores, batch)]

    def rows(self, batch: Batch, scores: np.ndarray, min_score: float) -> Rows:
        """Each element's best position, and any other from `min_score` up; best first."""
        flat, best = scores.ravel(), self.best_cells(scores, batch)
        # A little under the limit, which applies to the score as it is written.
        wanted = flat >= min_score - abs(min_score) * 1e-4
        wanted[best] = ~np.isnan(flat[best])
        cells = np.flatnonzero(wanted)
        element, offset = self.whose(batch, cells)
        order = np.lexsort((-flat[cells], element))
        rounded, is_best = significant(flat[cells[order]]), run_starts(element)
        rank = np.arange(len(cells)) - np.flatnonzero(is_best)[np.cumsum(is_best) - 1] + 1
        keep = is_best | (rounded >= min_score)
        cells, element, offset = (column[order[keep]] for column in (cells, element, offset))
        columns = {"score": rounded[keep], "offset": offset}
        columns |= {"base": letters(self.bases(batch).ravel()[cells]), "rank": rank[keep]}
        start = self.position(batch, element, offset)
        return Rows(element, offset, start, start + 1, columns)

    def labelled_stretch(self, batch: Batch) -> Spans:
        return batch.around(self.anchor, self.first_offset, self.first_offset + self.widths(batch))

    def from_marks(self, batch: Batch, marks: Marks) -> tuple[Examples, np.ndarray]:
        point = junctions(batch.element, batch.spans, self.anchor)[marks.element]
        offset = np.where(
            batch.spans.minus[marks.element], point - 1 - marks.start, marks.start - point
        )
        used = self._is_before_far_end(batch.take(marks.element), offset)
        rows, row = np.unique(marks.element[used], return_inverse=True)
        return self._labelled(batch.take(rows), row, offset[used]), used

    def from_table(self, batch: Batch) -> Examples:
        """Without rows that have no site among the predictor's positions."""
        sites = batch.column(self.label_column)
        row = np.repeat(np.arange(len(batch)), list(map(len, sites)))
        offset = np.array([offset for offsets in sites for offset in offsets], np.int64)
        inside = (offset >= self.first_offset) & (
            offset - self.first_offset < self.widths(batch)[row]
        )
        if not inside.any():
            raise InputError("no label lies among the positions that the predictor scores.")
        rows, row = np.unique(row[inside], return_inverse=True)
        return self._labelled(batch.take(rows), row, offset[inside])

    def _labelled(self, batch: Batch, element: np.ndarray, offset: np.ndarray) -> Examples:
        labels = np.zeros(self.of_scores(batch), bool)
        labels.ravel()[self.cells(batch, element, offset)] = True
        return Examples(batch, labels, self.predictor.offsets)

    def _is_before_far_end(self, batch: Batch, offset: np.ndarray) -> np.ndarray:
        ends_at_anchor = (self.anchor == "acceptor") == (batch.element == "intron")
        return offset >= -batch.length if ends_at_anchor else offset < batch.length

    def figures(
        self, examples: Examples, scores: np.ndarray, called: np.ndarray
    ) -> dict[str, float]:
        """Pooled over all positions, and cut where F is best."""
        labels, flat, widths = examples.labels.ravel(), scores.ravel(), self.widths(examples.batch)
        cutoff, precision, recall = _best_f(labels, flat)
        by_rank = labels[np.lexsort((-flat, np.repeat(np.arange(len(widths)), widths)))]
        ranks = ranges(0 * widths, widths)[by_rank]
        return (
            ranking_figures(labels, flat)
            | {"recall": recall, "precision": precision}
            | {"accuracy": ((flat >= cutoff) == labels).mean()}
            | {"f": 2 * precision * recall / (precision + recall), "cutoff": cutoff}
            | {"top_1": (ranks == 0).sum() / len(widths)}
            | {f"recall_in_top_{k}": (ranks < k).mean() for k in TOP_K}
        )

    def best_threshold(self, examples: Examples) -> float:
        from spliceanno.contract.scoring import scores_of

        scores = ranked_last(scores_of(self.predictor, examples.batch).score)
        return float(f"{_best_f(examples.labels.ravel(), scores.ravel())[0]:.2g}")


class PerOffset(Positions):
    """A row of scores per element. Introns that share the splice site are scored once."""

    @property
    def offsets(self) -> range:
        assert self.predictor.offsets is not None
        return self.predictor.offsets

    @property
    def anchor(self) -> str:
        return self.predictor.anchor

    @property
    def first_offset(self) -> int:
        return self.offsets.start

    @property
    def unit(self) -> str:
        return self.anchor if self.predictor.element == "intron" else "exon"

    def units(self, batch: Batch) -> Batch:
        return batch.follow(f"same {self.anchor}")

    def widths(self, batch: Batch) -> np.ndarray:
        return np.full(len(batch), len(self.offsets))

    def of_scores(self, batch: Batch) -> tuple[int, ...]:
        return len(batch), len(self.offsets)

    def bases(self, batch: Batch) -> np.ndarray:
        return self._window(batch, self.offsets)

    def _window(self, batch: Batch, offsets: range) -> np.ndarray:
        """Clipped at the element's far end, and open on the other side of the junction."""
        before, after = (
            range(offsets.start, min(offsets.stop, 0)),
            range(max(offsets.start, 0), offsets.stop),
        )
        ends_at_anchor = (self.anchor == "acceptor") == (batch.element == "intron")
        sides = [
            batch.window(self.anchor, side.start, side.stop, clip=is_inside, lenient=True)
            for side, is_inside in ((before, ends_at_anchor), (after, not ends_at_anchor))
            if side
        ]
        return sides[0] if len(sides) == 1 else np.hstack(sides)

    def unknown_bases(self, batch: Batch) -> Reasons:
        window = self._window(batch, self.predictor.context or self.offsets)
        rows = np.unique(np.flatnonzero(window == N) // window.shape[1])
        too_many = np.zeros(len(batch), bool)
        too_many[rows] = (window[rows] == N).sum(axis=1) > MOST_UNKNOWN * (window[rows] <= N).sum(
            axis=1
        )
        return {"unknown_bases": too_many}

    def blank(self, batch: Batch, reasons: Reasons) -> tuple[np.ndarray, Reasons]:
        blank = self.bases(batch) >= N
        in_reach = [self._is_before_far_end(batch, np.array(self.offsets[end])) for end in (0, -1)]
        too_short = ~(in_reach[0] | in_reach[1])
        unknown = reasons.get("unknown_bases", False) | (blank.all(axis=1) & ~too_short)
        reasons = reasons | {
            f"{batch.element}_too_short_for_model": too_short,
            "unknown_bases": unknown,
        }
        blank[np.any(list(reasons.values()), axis=0)] = True
        return blank, reasons

    def best_cells(self, scores: np.ndarray, batch: Batch) -> np.ndarray:
        return np.fmax(scores, -np.inf).argmax(axis=1) + np.arange(len(scores)) * len(self.offsets)

    def declared_reach(self, batch: Batch) -> list[Spans]:
        if (context := self.predictor.context) is None:
            return []
        reach = batch.around(self.anchor, context.start, context.stop)
        # Not past the far end: a window that does run on there is seen when it is read.
        far = junctions(
            batch.element, batch.spans, "donor" if self.anchor == "acceptor" else "acceptor"
        )
        is_left = far == batch.spans.start
        start = np.where(is_left, np.maximum(reach.start, far), reach.start)
        return [
            reach._replace(
                start=start, end=np.where(is_left, reach.end, np.minimum(reach.end, far))
            )
        ]


class PerBase(Positions):
    """Scores for every base, laid out as `batch.sequences()` is. Offsets count from the first."""

    first_offset = 0

    @property
    def anchor(self) -> str:
        return "acceptor" if self.predictor.element == "exon" else "donor"

    def widths(self, batch: Batch) -> np.ndarray:
        return batch.length

    def of_scores(self, batch: Batch) -> tuple[int, ...]:
        return (int(batch.length.sum()),)

    def bases(self, batch: Batch) -> np.ndarray:
        return batch.sequences().codes

    def recall(
        self, stored: np.ndarray, lengths: np.ndarray, slots: np.ndarray, present: np.ndarray
    ) -> np.ndarray:
        return stored[ranges(offsets_of(lengths)[slots], lengths[slots])]

    def blank(self, batch: Batch, reasons: Reasons) -> tuple[np.ndarray, Reasons]:
        unscored = np.any([np.zeros(len(batch), bool), *reasons.values()], axis=0)
        return (self.bases(batch) >= N) | np.repeat(unscored, batch.length), reasons

    def best_cells(self, scores: np.ndarray, batch: Batch) -> np.ndarray:
        return first_highest(scores, np.repeat(np.arange(len(batch)), batch.length))

    def declared_reach(self, batch: Batch) -> list[Spans]:
        context, spans = self.predictor.context or range(0), batch.spans
        return [
            spans.around(spans.edge(three_prime=False), context.start, batch.length + context.stop)
        ]


def _best_f(labels: np.ndarray, scores: np.ndarray) -> tuple[float, float, float]:
    """The cutoff with the best F-measure, and its precision and recall."""
    from sklearn.metrics import precision_recall_curve

    precision, recall, cutoffs = precision_recall_curve(labels, scores)
    best = np.argmax((precision * recall / np.maximum(precision + recall, 1e-12))[:-1])
    return float(cutoffs[best]), float(precision[best]), float(recall[best])
