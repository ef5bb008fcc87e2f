"""`evaluate`: how well a predictor does on labels that it has not seen."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold

from spliceanno.commands.fitting import Workbench
from spliceanno.contract.examples import Examples
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import PredictorSpec
from spliceanno.engine.learning import (
    check_contigs,
    check_enough,
    figures,
    fit,
    held_out_scores,
    in_split,
    on_contigs,
)
from spliceanno.errors import UsageError, some_of
from spliceanno.inputs.contigs import ContigNames
from spliceanno.settings import (
    Cores,
    Junctions,
    PathLike,
    Plugins,
    Reading,
    Training,
    check_range,
    with_settings,
    words,
)

log = logging.getLogger("spliceanno")


@dataclass(frozen=True)
class Evaluation:
    summary: dict[str, Any]
    """What `--json` prints."""
    examples: Examples
    """The held-out rows of all folds."""
    scores: np.ndarray


@with_settings
def evaluate(
    predictor: PredictorSpec,
    labels: PathLike | None = None,
    *,
    folds: int | None = None,
    by_chromosome: bool = False,
    always_train: str | Iterable[str] = (),
    trained: bool = False,
    training: Training,
    rna: Junctions,
    reading: Reading,
    extensions: Plugins,
    cores: Cores,
) -> Evaluation:
    """Fit a registered predictor afresh in each fold, or score a trained model as it is.

    Without `folds`, the rows held out are the `hold_out` contigs, else those whose `split` is
    `test`, else a random fifth (all rows, for a trained model). With `features`, the predictor is
    also evaluated without them.
    """
    check_range("folds", folds, 2)
    bench, added = Workbench(training, rna, reading, extensions, cores), training.features
    trained = trained or predictor not in bench.registry.names(Predictor)
    if trained and (folds or added or training.extra):
        raise UsageError("folds, features and extra need a registered predictor to fit afresh.")
    if (folds and training.hold_out) or (not folds and (by_chromosome or always_train)):
        raise UsageError("give either hold_out, or folds with by_chromosome and always_train.")
    model = bench.trained(predictor) if trained else bench.untrained(str(predictor), added)
    examples = bench.examples(model, labels)
    if folds:
        masks = _folds(examples, folds, by_chromosome, words(always_train))
        method = f"{folds} folds" + " by chromosome" * by_chromosome
    else:
        mask, method = _hold_out(examples, list(training.hold_out), trained)
        masks = [mask]
    tested = examples.take(np.concatenate([np.flatnonzero(mask) for mask in masks]))
    check_enough(tested, "to test on", fewest=1)

    def measure(for_fold: Callable[[np.ndarray], Predictor]) -> tuple[np.ndarray, dict[str, float]]:
        found = [held_out_scores(for_fold(mask), examples.take(mask)) for mask in masks]
        scores, called = map(np.concatenate, zip(*found, strict=True))
        return scores, figures(model, tested, scores, called)

    def fitted(features: Sequence[str], mask: np.ndarray) -> Predictor:
        log.info("fitting %s without %s rows", model.name, f"{mask.sum():,}")
        fresh = bench.untrained(model.name, features)
        fit(fresh, examples, mask, training.hold_out, cores.count)
        return fresh

    scores, found = measure((lambda _: model) if trained else partial(fitted, added))
    summary = {"predictor": model.name, "method": method, "rows": len(tested), "metrics": found}
    if added:
        summary |= {"added_features": added, "metrics_without": measure(partial(fitted, ()))[1]}
    if not trained and (bundled := bench.figures_of_bundled(model.name, tested)):
        summary["metrics_bundled"] = bundled
    if trained and "chrom" in tested.batch:
        _warn_if_seen(model, tested)
    return Evaluation(summary, tested, scores)


def _hold_out(examples: Examples, contigs: list[str], trained: bool) -> tuple[np.ndarray, str]:
    if contigs:
        return on_contigs(examples.batch, contigs), "hold-out of " + ", ".join(contigs)
    if (test := in_split(examples.batch, "test")).any():
        return test, "hold-out of the test rows"
    if trained:
        return np.ones(len(examples), bool), "all rows"
    fifth = np.random.default_rng(0).permutation(len(examples)) % 5 == 0
    return fifth, "hold-out of a random fifth"


def _folds(
    examples: Examples, count: int, by_chromosome: bool, kept: list[str]
) -> list[np.ndarray]:
    check_contigs(examples, kept)
    rows = np.flatnonzero(~on_contigs(examples.batch, kept))
    groups = examples.batch.column("chrom")[rows] if by_chromosome else None
    if len(set(rows if groups is None else groups)) < count:
        what = "chromosomes" if by_chromosome else "rows"
        raise UsageError(f"{count} folds need at least as many {what} with labels.")
    splitter = GroupKFold(count) if by_chromosome else KFold(count, shuffle=True, random_state=0)
    everything = np.arange(len(examples))
    return [np.isin(everything, rows[test]) for _, test in splitter.split(rows, groups=groups)]


def _warn_if_seen(model: Predictor, tested: Examples) -> None:
    seen = ContigNames(model.about.get("training_contigs", ()))
    if shared := sorted(name for name in set(tested.batch.column("chrom")) if seen.match(name)):
        log.warning("the model was trained on %s: these figures may flatter it", some_of(shared))
