"""`train`: labels in, a model file out."""

import logging
from collections.abc import Callable
from pathlib import Path

import numpy as np

from spliceanno.atomic import check_outputs
from spliceanno.commands.fitting import Workbench
from spliceanno.contract.examples import Examples
from spliceanno.contract.plugin import learns
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.shapes import shape_of
from spliceanno.engine.learning import (
    check_enough,
    contigs_of,
    figures,
    fit,
    held_out_scores,
    in_split,
    on_contigs,
)
from spliceanno.errors import InputError, UsageError
from spliceanno.settings import (
    Cores,
    Junctions,
    PathLike,
    Plugins,
    Reading,
    Training,
    with_settings,
)

_FOLDS, _MOST_FOR_ALL_FOLDS = 5, 30_000

log = logging.getLogger("spliceanno")


@with_settings
def train(
    predictor: str,
    labels: PathLike | None = None,
    output: PathLike | None = None,
    *,
    species: str = "unspecified",
    training: Training,
    rna: Junctions,
    reading: Reading,
    extensions: Plugins,
    cores: Cores,
) -> Predictor:
    """Fit a registered predictor on a table, or on a genome and its annotation.

    Rows whose `split` is `test`, and the `hold_out` contigs, are never trained on; the model's
    figures on them are stored with it. `features` join the predictor's own.
    """
    bench = Workbench(training, rna, reading, extensions, cores, species)
    if not learns(bench.registry.find(Predictor, predictor)):
        raise UsageError(f"predictor {predictor!r} has nothing to learn.")
    sources = [labels, training.extra, *rna.junctions]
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
        "training_data": [Path(path).name for path in sources if path]
        or [Path(str(training.annotation)).name],
        "training_rows": len(seen),
        "training_contigs": sorted(contigs_of(seen)),
    }
    log.info("trained %s on %s rows", predictor, f"{len(seen):,}")
    test = examples.take(held_out)
    scored = None
    if test.labels.any() and not test.labels.all():
        scored = test, *held_out_scores(model, test)
    elif bench.reference and not len(test) and shape_of(model).unit == "exon" and seen.labels.any():
        scored = _by_position(
            lambda: bench.untrained(predictor, training.features), seen, cores.count
        )
    if scored:
        model.about["figures"] = figures(model, *scored)
        log.info("on %s held-out rows: %s", f"{len(scored[0]):,}", model.about["figures"])
        if bundled := bench.figures_of_bundled(predictor, scored[0]):
            model.about["figures_of_bundled"] = bundled
            log.info("the bundled model on them: %s", bundled)
    if output is not None:
        model.save(output)
    return model


def _by_position(
    untrained: Callable[[], Predictor], examples: Examples, threads: int
) -> tuple[Examples, np.ndarray, np.ndarray] | None:
    """Rows, scores and calls from five folds along the genome; of many rows, from one fold."""
    fold = np.arange(len(examples)) * _FOLDS // len(examples)
    tested = range(_FOLDS if len(examples) <= _MOST_FOR_ALL_FOLDS else 1)
    scores = []
    for held_out in tested:
        try:
            check_enough(examples.take(fold != held_out), "for held-out figures")
        except InputError as error:
            log.info("%s", error)
            return None
        fit(model := untrained(), examples, fold == held_out, (), threads)
        scores.append(held_out_scores(model, examples.take(fold == held_out)))
    found, called = map(np.concatenate, zip(*scores, strict=True))
    rows = examples.take(fold < len(tested))
    return (rows, found, called) if 0 < rows.labels.sum() < len(rows) else None
