"""`evaluate`: how well a predictor does on labels that it has not seen."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import GroupKFold, KFold

from spliceanno.commands.arguments import Names, check_range, listed, words
from spliceanno.commands.examples import read_examples
from spliceanno.contract.examples import Examples
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.registry import Options, PluginSpec, PredictorSpec, Registry
from spliceanno.engine.executors import thread_count
from spliceanno.engine.learning import check_enough, fit, in_split, on_contigs
from spliceanno.engine.metrics import figures
from spliceanno.engine.scoring import score_in_batches
from spliceanno.errors import UsageError, some_of
from spliceanno.inputs.contigs import ContigNames
from spliceanno.inputs.files import PathLike

log = logging.getLogger("spliceanno")


@dataclass(frozen=True)
class Evaluation:
    summary: dict[str, Any]
    """What `--json` prints."""
    examples: Examples
    """The held-out rows of all folds."""
    scores: np.ndarray


def evaluate(
    predictor: PredictorSpec,
    labels: PathLike,
    *,
    genome: PathLike | None = None,
    annotation: PathLike | None = None,
    aliases: PathLike | None = None,
    extra: PathLike | None = None,
    features: Names = (),
    hold_out: Names = (),
    folds: int | None = None,
    by_chromosome: bool = False,
    always_train: Names = (),
    trained: bool = False,
    plugins: PluginSpec | Iterable[PluginSpec] = (),
    options: Options | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Fit a registered predictor afresh in each fold, or score a trained model as it is.

    Without `folds`, the rows held out are the `hold_out` contigs, else those whose `split` is
    `test`, else a random fifth (all rows, for a trained model). With `features`, the predictor is
    also evaluated without them.
    """
    check_range("folds", folds, 2)
    threads, added = thread_count(threads), words(features)
    registry = Registry(listed(plugins), options)
    trained = trained or predictor not in registry.names(Predictor)
    model = registry.predictor(predictor) if trained else registry.untrained(str(predictor), added)
    if trained and (folds or added or extra):
        raise UsageError("folds, features and extra need a registered predictor to fit afresh.")
    if (folds and hold_out) or (not folds and (by_chromosome or always_train)):
        raise UsageError("give either hold_out, or folds with by_chromosome and always_train.")
    examples = read_examples(model, labels, genome, annotation, aliases, extra, threads)
    if folds:
        masks = _folds(examples, folds, by_chromosome, words(always_train))
        method = f"{folds} folds" + " by chromosome" * by_chromosome
    else:
        mask, method = _hold_out(examples, words(hold_out), trained)
        masks = [mask]
    tested = examples.take(np.concatenate([np.flatnonzero(mask) for mask in masks]))
    check_enough(tested, "to test on", fewest=1)

    def measure(fresh: Callable[[], Predictor]) -> tuple[np.ndarray, dict[str, float]]:
        scores, called = [], []
        for number, mask in enumerate(masks, 1):
            fitted = fresh()
            if not trained:
                log.info("fitting %s, %d of %d", fitted.name, number, len(masks))
                fit(fitted, examples, mask, threads)
            scores.append(score_in_batches(fitted, examples.batch.take(mask)).scores)
            called.append(scores[-1] >= fitted.threshold)
        pooled = np.concatenate(scores)
        return pooled, figures(tested.labels, pooled, np.concatenate(called))

    scores, found = measure(lambda: model if trained else registry.untrained(model.name, added))
    summary = {"predictor": model.name, "method": method, "rows": len(tested), "metrics": found}
    if added:
        baseline = measure(lambda: registry.untrained(model.name))[1]
        summary |= {"added_features": added, "metrics_without": baseline}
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
    return np.random.default_rng(0).permutation(
        len(examples)
    ) % 5 == 0, "hold-out of a random fifth"


def _folds(
    examples: Examples, count: int, by_chromosome: bool, kept: list[str]
) -> list[np.ndarray]:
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
