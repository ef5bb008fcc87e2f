"""Conformance checks for plugin authors: `spliceanno.testing.check_plugin(MyFeature)`."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from spliceanno.commands.arguments import listed
from spliceanno.commands.demo import ANNOTATION, GENOME
from spliceanno.contract.bases import N, complement
from spliceanno.contract.batch import Batch, Spans
from spliceanno.contract.examples import Examples
from spliceanno.contract.feature import Feature
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import PluginSpec, Registry
from spliceanno.errors import SpliceannoError
from spliceanno.inputs.annotation.elements import Splicing
from spliceanno.inputs.annotation.selection import Selection
from spliceanno.inputs.genome import Genome
from spliceanno.inputs.reference import genome_batch, open_reference, spans_of

__all__ = ["check_plugin"]


class _Changed:
    """The demo's genome, with every seventh base unknown, or seen from its other strand."""

    def __init__(self, genome: Genome, mirrored: bool) -> None:
        self.genome, self.mirrored = genome, mirrored

    def locate(
        self, contig: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        if self.mirrored:
            bases, at = self.genome.locate(contig, -end, -start)
            return complement(bases[::-1]), len(bases) - at - (end - start)
        bases, at = self.genome.locate(contig, start, end)
        return np.where(np.arange(len(bases)) % 7, bases, np.uint8(N)), at


def check_plugin(
    plugin: type[Feature] | type[Predictor],
    *,
    plugins: PluginSpec | Iterable[PluginSpec] = (),
    **options: Any,
) -> None:
    """Raise AssertionError unless the plugin keeps the contract, on the demo's introns or exons.

    Checked: shape and finite values, determinism, batch and order invariance, both strands,
    N bases, very short elements, empty batches, and save and load. A plugin that learns and has no
    model file is first fitted on made-up labels. `plugins` are others that it needs.
    """
    step = "loading"
    try:
        registry = Registry([plugin, *listed(plugins), _Holder], {plugin.name: options})
        reference = open_reference(GENOME, ANNOTATION, Selection())
        splicing = Splicing(reference.loci.transcripts, 20)
        elements = splicing.exons if plugin.element == "exon" else splicing.acceptors
        genome, spans = reference.genome, spans_of(elements)
        batch = genome_batch(plugin.element, elements, genome)
        step = "fitting"
        model = _ready(plugin, registry, batch)

        def values(of: Batch, made: Predictor = model) -> np.ndarray:
            of = of.take(slice(None))  # a new batch remembers nothing
            return (
                of.values(made.features[0])
                if issubclass(plugin, Feature)
                else made.checked_predict(of)
            )

        def same(found: np.ndarray, tolerance: float = 1e-9) -> None:
            if not np.allclose(found, expected, rtol=tolerance, atol=tolerance):
                raise AssertionError(f"{plugin.name} fails on {step}: its values changed")

        step = "real elements"
        expected, order = values(batch), np.random.default_rng(0).permutation(len(batch))
        step = "a second call"
        same(values(batch), 0)
        step = "smaller batches"
        same(
            np.concatenate(
                [values(batch.take(rows)) for rows in np.split(np.sort(order), [1, 8, 99])]
            )
        )
        step = "another order"
        same(values(batch.take(order))[np.argsort(order)])
        step = "the other strand"
        mirror = Spans(spans.contig, -spans.end, -spans.start, ~spans.minus)
        same(values(batch.moved(_Changed(genome, mirrored=True), mirror)))
        step = "N bases"
        values(batch.moved(_Changed(genome, mirrored=False), spans))
        step = "short elements"
        values(
            batch.moved(genome, spans._replace(end=spans.start + np.arange(len(batch)) % 69 + 1))
        )
        step = "an empty batch"
        values(batch.take(slice(0)))
        step = "save and load"
        with TemporaryDirectory() as folder:
            model.save(path := Path(folder, "model"))
            same(values(batch, registry.predictor(path)), 0)
    except SpliceannoError as error:
        raise AssertionError(f"{plugin.name} fails on {step}: {error}") from error


class _Holder(Predictor):
    """Carries a feature through a model file."""

    name = track = "holder"
    element = "intron"


def _ready(plugin: type[Feature] | type[Predictor], registry: Registry, batch: Batch) -> Predictor:
    if issubclass(plugin, Predictor) and plugin.model_file:
        return registry.predictor(plugin.name)
    model = registry.untrained(plugin.name if issubclass(plugin, Predictor) else _Holder.name)
    offsets = model.offsets
    if issubclass(plugin, Feature):
        model.features = [registry.unfitted(plugin.name)]
        offsets = range(-50, -10) if plugin.element == "intron" else None
    shape = (len(batch), len(offsets)) if offsets else (len(batch),)
    examples = Examples(batch, np.random.default_rng(0).random(shape) < 0.3, offsets)
    with model.blamed():
        if issubclass(plugin, Feature):
            model.features[0].checked_fit(examples)
        else:
            model.fit(examples)
    return model
