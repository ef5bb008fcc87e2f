"""One score per element, or per allele at an element."""

import numpy as np
import pyarrow as pa

from spliceanno.arrays import significant
from spliceanno.contract.batch import Batch
from spliceanno.contract.element_set import SITES
from spliceanno.contract.examples import Examples
from spliceanno.contract.shapes.shape import Marks, Reasons, Rows, Shape, ranking_figures
from spliceanno.contract.sources import Spans


class PerElement(Shape):
    def of_scores(self, batch: Batch) -> tuple[int, ...]:
        return (len(batch),)

    def blank(self, batch: Batch, reasons: Reasons) -> tuple[np.ndarray, Reasons]:
        return np.any([np.zeros(len(batch), bool), *reasons.values()], axis=0), reasons

    def at(self, values: np.ndarray, batch: Batch, offsets: np.ndarray | None) -> np.ndarray:
        return values

    def best(self, scores: np.ndarray, batch: Batch) -> np.ndarray:
        return scores

    def rows(self, batch: Batch, scores: np.ndarray, min_score: float) -> Rows:
        element = np.flatnonzero(~np.isnan(scores))
        columns = {"score": significant(scores[element])}
        if classes := self.predictor.classes:
            called = (columns["score"] >= self.predictor.threshold).astype(np.int8)
            withheld = self._has_no_call(batch)[element]
            columns["call"] = pa.array(classes).take(pa.array(called, mask=withheld))
        return Rows(element, None, batch.spans.start[element], batch.spans.end[element], columns)

    def _has_no_call(self, batch: Batch) -> np.ndarray:
        withheld = np.full(len(batch), not self.predictor.gives_calls)
        if self.predictor.calls_need_cds and batch.element == "exon" and "coding" in batch:
            withheld |= batch.column("coding") == 0
        return withheld

    def declared_reach(self, batch: Batch) -> list[Spans]:
        """`context` runs from before the element's start to after its end."""
        if (context := self.predictor.context) is None:
            return []
        spans = batch.spans
        return [
            spans.around(spans.edge(three_prime=False), context.start, batch.length + context.stop)
        ]

    def labelled_stretch(self, batch: Batch) -> Spans:
        return batch.spans._replace(end=batch.spans.start + 1)

    def from_marks(self, batch: Batch, marks: Marks) -> tuple[Examples, np.ndarray]:
        used = marks.end == batch.spans.end[marks.element]
        rows, row = np.unique(marks.element[used], return_inverse=True)
        grades = np.bincount(row, marks.grade[used]) / np.bincount(row)
        return Examples(batch.take(rows), grades >= 0.5, grades=grades), used

    def from_table(self, batch: Batch) -> Examples:
        grades = batch.column(self.label_column)
        return Examples(batch, grades >= 0.5, grades=grades).take(~np.isnan(grades))

    def figures(
        self, examples: Examples, scores: np.ndarray, called: np.ndarray
    ) -> dict[str, float]:
        """Elements count as the model called them."""
        from sklearn import metrics

        specificity, sensitivity = metrics.recall_score(examples.labels, called, average=None)
        return ranking_figures(examples.labels, scores) | {
            "sensitivity": sensitivity,
            "specificity": specificity,
            "accuracy": metrics.accuracy_score(examples.labels, called),
            "balanced_accuracy": metrics.balanced_accuracy_score(examples.labels, called),
        }


class PerSite(PerElement):
    """Its columns join the tracks of introns and exons, once for each of their two sites."""

    @property
    def unit(self) -> str:
        return "intron"

    def views(self, batch: Batch) -> dict[str, Batch]:
        return {f"{site}_": batch.sites(site) for site in SITES}


class PerAllele(PerElement):
    """Its batches are `Change`s, and it has no track. First and last exons are scored too."""

    is_remembered = False
    has_rows = False

    @property
    def unit(self) -> str:
        return "any exon" if self.predictor.element == "exon" else self.predictor.element

    def unknown_bases(self, batch: Batch) -> Reasons:
        return {}
