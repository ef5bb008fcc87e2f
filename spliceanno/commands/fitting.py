"""What `train` and `evaluate` both start from."""

from collections.abc import Sequence
from functools import cached_property

from spliceanno.contract.examples import Examples
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import PredictorSpec, Registry
from spliceanno.engine.learning import check_contigs, figures, held_out_scores
from spliceanno.engine.models import Models
from spliceanno.errors import UsageError
from spliceanno.inputs.labels.reading import read_examples
from spliceanno.inputs.reference import Reference, open_reference
from spliceanno.settings import Cores, Junctions, PathLike, Plugins, Reading, Training


class Workbench:
    def __init__(
        self,
        training: Training,
        rna: Junctions,
        reading: Reading,
        extensions: Plugins,
        cores: Cores,
        species: str | None = None,
    ) -> None:
        has_genome, has_annotation = training.genome is not None, training.annotation is not None
        if has_genome != has_annotation or (rna.junctions and not has_genome):
            raise UsageError(
                "labels on a genome, and junctions, need both a genome and an annotation."
            )
        self.training, self.reading, self.threads = training, reading, cores.count
        self.species, self.rna = species, rna
        self.plugins = extensions.plugins
        self.registry = Registry(extensions.plugins, extensions.options)

    @cached_property
    def reference(self) -> Reference | None:
        if not (self.training.genome and self.training.annotation):
            return None
        genome, annotation = self.training.genome, self.training.annotation
        return open_reference(genome, annotation, None, self.reading, self.threads, rna=self.rna)

    def examples(self, predictor: Predictor, labels: PathLike | None) -> Examples:
        examples = read_examples(predictor, labels, self.training.extra, self.reference)
        check_contigs(examples, self.training.hold_out)
        return examples

    def untrained(self, name: str, features: Sequence[str]) -> Predictor:
        predictor = self.registry.untrained(name, features)
        self._needed.meet_needs(predictor)
        return predictor

    def trained(self, spec: PredictorSpec) -> Predictor:
        """As a run on the genome would have it."""
        return self._models([spec]).chosen()[0]

    def figures_of_bundled(self, name: str, examples: Examples) -> dict[str, float] | None:
        """On a genome, where the bundled model has all that it reads."""
        if not (self.reference and self.registry.find(Predictor, name).model_file):
            return None
        bundled = Models(Registry(self.plugins), [name]).chosen()[0]
        return figures(bundled, examples, *held_out_scores(bundled, examples))

    @cached_property
    def _needed(self) -> Models:
        return self._models([])

    def _models(self, specs: Sequence[PredictorSpec]) -> Models:
        models = Models(self.registry, specs)
        if self.reference:
            models.look_at(self.reference.sample, self.species)
        return models
