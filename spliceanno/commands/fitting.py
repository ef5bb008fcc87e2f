"""What `train` and `evaluate` both start from."""

from collections.abc import Sequence

from spliceanno.contract.examples import Examples
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import Registry
from spliceanno.engine.learning import check_contigs
from spliceanno.engine.models import Models
from spliceanno.errors import UsageError
from spliceanno.inputs.labels.reading import read_examples
from spliceanno.inputs.reference import open_reference
from spliceanno.settings import Cores, PathLike, Plugins, Reading, Training


class Workbench:
    def __init__(
        self, training: Training, reading: Reading, extensions: Plugins, cores: Cores
    ) -> None:
        if (training.genome is None) != (training.annotation is None):
            raise UsageError("labels on a genome need both a genome and an annotation.")
        self.training, self.reading, self.threads = training, reading, cores.count
        self.registry = Registry(extensions.plugins, extensions.options)
        self.models = Models(self.registry)

    def examples(
        self, predictor: Predictor, labels: PathLike | None, species: str | None
    ) -> Examples:
        training, reference = self.training, None
        if training.genome and training.annotation:
            reference = open_reference(
                training.genome, training.annotation, None, self.reading, self.threads
            )
            self.models.look_at(reference.sample, species)
        self.models.meet_needs(predictor)
        examples = read_examples(predictor, labels, training.extra, reference)
        check_contigs(examples, training.hold_out)
        return examples

    def untrained(self, name: str, features: Sequence[str]) -> Predictor:
        predictor = self.registry.untrained(name, features)
        self.models.meet_needs(predictor)
        return predictor
