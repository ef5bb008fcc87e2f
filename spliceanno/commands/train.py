"""`train`: labels in, a model file out."""

import logging
from collections.abc import Iterable
from pathlib import Path

from spliceanno.atomic import check_outputs
from spliceanno.commands.arguments import Names, listed, words
from spliceanno.commands.examples import read_examples
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import Options, PluginSpec, Registry
from spliceanno.engine.executors import thread_count
from spliceanno.engine.learning import fit, in_split, on_contigs
from spliceanno.engine.metrics import figures
from spliceanno.engine.scoring import score_in_batches
from spliceanno.errors import UsageError
from spliceanno.inputs.files import PathLike

log = logging.getLogger("spliceanno")


def train(
    predictor: str,
    labels: PathLike,
    output: PathLike | None = None,
    *,
    genome: PathLike | None = None,
    annotation: PathLike | None = None,
    aliases: PathLike | None = None,
    extra: PathLike | None = None,
    features: Names = (),
    hold_out: Names = (),
    species: str = "unspecified",
    plugins: PluginSpec | Iterable[PluginSpec] = (),
    options: Options | None = None,
    threads: int | None = None,
) -> Predictor:
    """Fit a registered predictor on a table, or on a BED file with a genome and an annotation.

    Rows whose `split` is `test`, and the `hold_out` contigs, are never trained on; the model's
    figures on them are stored with it. `features` join the predictor's own.
    """
    threads = thread_count(threads)
    model = Registry(listed(plugins), options).untrained(predictor, words(features))
    if not model.learns():
        raise UsageError(f"predictor {predictor!r} has nothing to learn.")
    check_outputs([output], [labels, genome, annotation, aliases, extra, *listed(plugins)])
    examples = read_examples(model, labels, genome, annotation, aliases, extra, threads)
    held_out = in_split(examples.batch, "test") | on_contigs(examples.batch, words(hold_out))
    training = fit(model, examples, held_out, threads)
    contigs = set(training.batch.column("chrom")) if "chrom" in training.batch else ()
    model.about |= {
        "species": species,
        "training_data": [Path(path).name for path in (labels, extra) if path],
        "training_rows": len(training),
        "training_contigs": sorted(contigs),
    }
    log.info("trained %s on %s rows", predictor, f"{len(training):,}")
    test = examples.take(held_out)
    if test.labels.any() and not test.labels.all():
        scores = score_in_batches(model, test.batch).scores
        model.about["figures"] = figures(test.labels, scores, scores >= model.threshold)
        log.info("on %s held-out rows: %s", f"{len(test):,}", model.about["figures"])
    if output is not None:
        model.save(output)
    return model
