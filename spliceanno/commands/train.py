"""`train`: labels in, a model file out."""

import logging
from pathlib import Path

from spliceanno.atomic import check_outputs
from spliceanno.commands.fitting import Workbench
from spliceanno.contract.plugin import learns
from spliceanno.contract.predictor import Predictor
from spliceanno.engine.learning import (
    contigs_of,
    figures,
    fit,
    held_out_scores,
    in_split,
    on_contigs,
)
from spliceanno.errors import UsageError
from spliceanno.settings import Cores, PathLike, Plugins, Reading, Training, with_settings

log = logging.getLogger("spliceanno")


@with_settings
def train(
    predictor: str,
    labels: PathLike | None = None,
    output: PathLike | None = None,
    *,
    species: str = "unspecified",
    training: Training,
    reading: Reading,
    extensions: Plugins,
    cores: Cores,
) -> Predictor:
    """Fit a registered predictor on a table, or on a genome and its annotation.

    Rows whose `split` is `test`, and the `hold_out` contigs, are never trained on; the model's
    figures on them are stored with it. `features` join the predictor's own.
    """
    bench = Workbench(training, reading, extensions, cores, species)
    if not learns(bench.registry.find(Predictor, predictor)):
        raise UsageError(f"predictor {predictor!r} has nothing to learn.")
    sources = [labels, training.extra]
    check_outputs(
        [output],
        [*sources, training.genome, training.annotation, reading.aliases, *extensions.plugins],
    )
    model = bench.untrained(predictor, training.features)
    examples = bench.examples(model, labels)
    held_out = in_split(examples.batch, "test") | on_contigs(examples.batch, training.hold_out)
    model.about["species"] = species
    seen = fit(model, examples, held_out, training.hold_out, cores.count)
    model.about |= {
        "training_data": [
            Path(path).name for path in [labels or training.annotation, training.extra] if path
        ],
        "training_rows": len(seen),
        "training_contigs": sorted(contigs_of(seen)),
    }
    log.info("trained %s on %s rows", predictor, f"{len(seen):,}")
    test = examples.take(held_out)
    if test.labels.any() and not test.labels.all():
        model.about["figures"] = figures(model, test, *held_out_scores(model, test))
        log.info("on %s held-out rows: %s", f"{len(test):,}", model.about["figures"])
    if output is not None:
        model.save(output)
    return model
