"""Conformance checks for plugin authors: `spliceanno.testing.check_plugin(MyFeature)`."""

import copy
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from spliceanno.commands.demo import ANNOTATION, GENOME
from spliceanno.contract.bases import N, complement, reverse_complement
from spliceanno.contract.batch import Batch
from spliceanno.contract.change import Change
from spliceanno.contract.columns import Column, as_arrow, by_column
from spliceanno.contract.edits import Edits
from spliceanno.contract.element_set import ElementSet, Link
from spliceanno.contract.estimators import is_estimator
from spliceanno.contract.examples import Examples
from spliceanno.contract.feature import Feature
from spliceanno.contract.plugin import blamed, digest, learns
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import PluginSpec, Registry
from spliceanno.contract.scoring import scores_of
from spliceanno.contract.shapes import shape_of
from spliceanno.contract.sources import Spans
from spliceanno.engine.models import Models
from spliceanno.engine.track_rows import own_columns
from spliceanno.engine.variants.reach import Reach
from spliceanno.engine.variants.scorer import comparisons_of
from spliceanno.errors import SpliceannoError
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.reference import Reference, open_reference
from spliceanno.settings import listed

__all__ = ["check_plugin"]
Values = list[list[Any]]
"""A list of all results for each element."""


def check_plugin(
    plugin: type[Feature] | type[Predictor],
    *,
    plugins: PluginSpec | Iterable[PluginSpec] = (),
    **options: Any,
) -> None:
    """Raise AssertionError unless the plugin keeps the contract, on the demo's introns or exons.

    A plugin that learns and has no model file is first fitted on made-up labels. `plugins` are
    others that it needs.
    """
    check = _Check(plugin)
    try:
        check.run(Registry([plugin, *listed(plugins), _Holder], {plugin.name: options}))
    except SpliceannoError as error:
        raise AssertionError(f"{plugin.name} fails on {check.step}: {error}") from error


class _Holder(Predictor):
    """Carries a feature through a model file."""

    name = track = "holder"
    element = "intron"


class _Check:
    def __init__(self, plugin: type[Feature] | type[Predictor]) -> None:
        self.plugin, self.step = plugin, "loading"

    def run(self, registry: Registry) -> None:
        reference = open_reference(GENOME, ANNOTATION)
        self.model = self.ready(registry, reference)
        batch = self.batch_for(self.model, reference)
        self.step = "its columns"
        if bare := [
            c
            for c in self.subject(self.model).columns
            if isinstance(c, Column) and not c.description
        ]:
            self.fail(f"{bare[0]!r} has no description")
        expected = self.on("real elements", batch)
        self.same(self.on("a second call", batch), expected, tolerance=0)
        pieces = np.split(np.arange(len(batch)), [1, 8, 99])
        self.same(
            [row for rows in pieces for row in self.on("smaller batches", batch.take(rows))],
            expected,
        )
        order = np.random.default_rng(0).permutation(len(batch))
        self.same(self.on("another order", batch.take(order)), [expected[row] for row in order])
        self.same(self.on("the other strand", _mirrored(batch, reference.genome)), expected)
        self.on("N bases", _moved(batch, _Spoilt(reference.genome), lambda spans: spans))
        self.on("short elements", _moved(batch, reference.genome, _shortened))
        self.on("an empty batch", batch.take(slice(0)))
        self.on("missing context", _without_context(batch))
        if issubclass(self.plugin, Predictor):
            self.variants(registry, reference)
        self.step = "save and load"
        with TemporaryDirectory() as folder:
            self.model.save(path := Path(folder, "model"))
            self.model = registry.predictor(path)
        self.same(self.on("save and load", batch), expected, tolerance=0)

    def ready(self, registry: Registry, reference: Reference) -> Predictor:
        """Fitted if need be, and adapted to the demo."""
        plugin, models = self.plugin, Models(registry)
        models.look_at(reference.sample, None)
        if issubclass(plugin, Feature):
            model = registry.untrained(_Holder.name)
            model.features, model.element = [registry.unfitted(plugin.name)], plugin.element
            model.offsets = range(-50, -10) if plugin.element == "intron" else None
        else:
            model = registry.bundled_or_untrained(plugin.name)
        models.meet_needs(model)
        if learns(plugin) and not getattr(plugin, "model_file", None):
            self.step, batch = "fitting", self.batch_for(model, reference, to_learn=True)
            labels = np.random.default_rng(0).random(shape_of(model).of_scores(batch)) < 0.3
            with blamed(self.subject(model)):
                self.subject(model).fit(Examples(batch, labels, model.offsets))
        self.step, adapted = "adapting", []
        for _ in range(2):
            models = Models(registry, [copy.deepcopy(model)])
            models.look_at(reference.sample, None)
            adapted += models.chosen()
        if not _hold_estimators(adapted[0]) and digest(adapted[0]) != digest(adapted[1]):
            self.fail("it learns something else each time")
        return adapted[0]

    def subject(self, model: Predictor) -> Feature | Predictor:
        return model.features[0] if issubclass(self.plugin, Feature) else model

    def batch_for(self, model: Predictor, reference: Reference, to_learn: bool = False) -> Batch:
        shape = shape_of(model)
        if to_learn and model.learns_from not in ("labels", model.element):
            return reference.sample(model.learns_from)
        batch = next(iter(shape.views(reference.sample(shape.unit)).values()))
        return batch if shape.has_rows else _with_alleles(batch)

    def on(self, step: str, batch: Batch) -> Values:
        self.step, batch = step, _moved(batch, batch.scope.source, None)
        subject = self.subject(self.model)
        if isinstance(subject, Feature):
            with blamed(subject):
                columns = by_column(batch.values(subject), subject.columns, len(batch))
                for name, values in columns.items():
                    as_arrow(values, name)
            return [list(row) for row in batch.values(subject).tolist()]
        shape, scores = shape_of(subject), scores_of(subject, batch).score
        rows, found = shape.rows(batch, scores, subject.threshold), [[] for _ in range(len(batch))]  # type: ignore[var-annotated]
        columns = rows.columns | own_columns(subject, batch, rows)
        for element, *values in zip(
            rows.element, *(c.tolist() for c in columns.values()), strict=True
        ):
            found[element] += values
        return found

    def variants(self, registry: Registry, reference: Reference) -> None:
        self.step, shape = "variants", shape_of(self.model)
        (comparison,), sample = comparisons_of([self.model], registry), reference.sample(shape.unit)
        change = _with_alleles(sample)
        for view in shape.views(change.after).values() if shape.has_rows else ():
            scores_of(self.model, view)
        Reach(self.model, sample).check(change.after.scope.readings)
        with blamed(self.model):
            by_column(comparison.compare(change), comparison.columns, len(change))
            comparison.close_up(change.take(slice(1)))

    def same(self, found: Values, expected: Values, tolerance: float = 2e-5) -> None:
        pairs = [
            pair for rows in zip(found, expected, strict=True) for pair in zip(*rows, strict=False)
        ]
        is_same = (
            np.isclose(a, b, tolerance, tolerance / 100, equal_nan=True)
            if isinstance(a, float) and isinstance(b, float)
            else a == b
            for a, b in pairs
            if a != b
        )
        if list(map(len, found)) != list(map(len, expected)) or not all(is_same):
            self.fail("its values changed")

    def fail(self, problem: str) -> None:
        raise AssertionError(f"{self.plugin.name} fails on {self.step}: {problem}")


def _hold_estimators(model: Predictor) -> bool:
    """Their stored form differs each time, whatever they have learnt."""
    return any(is_estimator(value) for value in vars(model).values())


def _with_alleles(batch: Batch) -> Change:
    """Near each acceptor: an A in place of 0, 1 or 2 bases."""
    number = np.arange(len(batch))
    place, none = (
        batch.around("acceptor", -3 - number % 40 - number % 3, -3 - number % 40),
        0 * number,
    )
    return Change(
        batch,
        Edits(
            place.contig, place.start, place.end, none, none, none, none + 1, np.zeros(1, np.uint8)
        ),
    )


class _Spoilt:
    """The demo's genome, with every seventh base unknown."""

    def __init__(self, genome: Genome) -> None:
        self.genome, self.extent = genome, genome.extent

    def locate(
        self, contig: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        bases, at = self.genome.locate(contig, start, end)
        return np.where(np.arange(len(bases)) % 7, bases, np.uint8(N)), at


class _Mirror:
    """The demo's genome, seen from its other strand."""

    def __init__(self, genome: Genome) -> None:
        self.genome = genome

    def locate(
        self, contig: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        bases, at = self.genome.locate(contig, -end, -start)
        return reverse_complement(bases), len(bases) - at - (end - start)

    def extent(self, contig: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = self.genome.extent(contig)
        return -high, -low


def _mirrored(batch: Batch, genome: Genome) -> Batch:
    mirror = _moved(batch, _Mirror(genome), lambda s: Spans(s.contig, -s.end, -s.start, ~s.minus))
    if isinstance(mirror, Change):
        edits = mirror.edits
        mirror.edits = edits._replace(
            start=-edits.end, end=-edits.start, codes=complement(edits.codes)
        )
    return mirror


def _shortened(spans: Spans) -> Spans:
    return spans._replace(
        end=np.minimum(spans.end, spans.start + np.arange(len(spans.start)) % 69 + 1)
    )


def _moved(batch: Batch, source: Any, move: Callable[[Spans], Spans] | None) -> Batch:
    """The same rows, and their neighbours, read from elsewhere and with nothing remembered."""

    def moved_set(elements: ElementSet) -> ElementSet:
        def linked(name: str) -> Link:
            found = elements.link(name)
            assert found is not None
            return moved_set(found[0]), found[1]

        links = {name: partial(linked, name) for name in elements.links}
        return (
            ElementSet(elements.element, move(elements.spans), elements.columns, links)
            if move
            else elements
        )

    moved = Batch(moved_set(batch.elements), batch.scope.on(source), batch.rows)
    return Change(moved, batch.edits) if isinstance(batch, Change) else moved


def _without_context(batch: Batch) -> Batch:
    """As from a file of junctions, or of transcripts without a CDS."""
    elements, unknown = batch.elements, np.full(len(batch.elements), np.nan)
    columns = elements.columns | {name: unknown for name in _MAY_BE_UNKNOWN if name in batch}
    links = dict(elements.links)
    for side in ("upstream", "downstream") if batch.element == "intron" else ():
        links[side] = partial(
            lambda other: (other, np.full(len(elements), -1)), batch.follow(side).elements
        )
    bare = Batch(ElementSet(batch.element, elements.spans, columns, links), batch.scope, batch.rows)
    return Change(bare, batch.edits) if isinstance(batch, Change) else bare


_MAY_BE_UNKNOWN = """coding coding_share wholly_coding phase number mrna_position mrna_cds_start
    mrna_cds_end mrna_last_junction""".split()
