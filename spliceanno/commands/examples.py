"""The labels of `train` and `evaluate`, in whichever form they come."""

from dataclasses import replace

from spliceanno.contract.examples import Examples
from spliceanno.contract.predictor import Predictor
from spliceanno.engine.learning import usable
from spliceanno.errors import UsageError
from spliceanno.inputs.annotation.selection import Selection
from spliceanno.inputs.files import PathLike
from spliceanno.inputs.label_beds import bed_examples
from spliceanno.inputs.label_tables import table_batch, table_examples
from spliceanno.inputs.reference import open_reference


def read_examples(
    predictor: Predictor,
    labels: PathLike,
    genome: PathLike | None,
    annotation: PathLike | None,
    aliases: PathLike | None,
    extra: PathLike | None,
    threads: int,
) -> Examples:
    if genome is None and annotation is None:
        examples = table_examples(labels, predictor)
    elif genome is None or annotation is None:
        raise UsageError("a BED file of labels needs both a genome and an annotation.")
    else:
        reference = open_reference(
            genome, annotation, Selection(), aliases=aliases, threads=threads
        )
        examples = bed_examples(labels, predictor, reference)
    return replace(usable(examples), extra=table_batch(extra, predictor) if extra else None)
