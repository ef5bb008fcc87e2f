"""Fitting a predictor, with held-out rows kept out of everything that it sees."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from spliceanno.contract.batch import Batch
from spliceanno.contract.examples import Examples
from spliceanno.contract.predictor import Predictor
from spliceanno.engine.metrics import best_f
from spliceanno.engine.scoring import score_in_batches
from spliceanno.errors import InputError, UsageError, some_of
from spliceanno.inputs.contigs import ContigNames

FEWEST_EXAMPLES = 20

log = logging.getLogger("spliceanno")


def usable(examples: Examples) -> Examples:
    """Without introns that have no site among the predictor's positions."""
    if examples.offsets is None:
        return examples
    has_site = examples.labels.sum(axis=1) > 0
    if not has_site.all():
        span = f"{examples.offsets.start} to {examples.offsets.stop - 1}"
        log.info("%d rows have no site from %s, and are left out", (~has_site).sum(), span)
    return examples.take(has_site)


def on_contigs(batch: Batch, names: Sequence[str]) -> np.ndarray:
    if not names:
        return np.zeros(len(batch), bool)
    known = ContigNames(batch.column("chrom"))
    if unknown := [name for name in names if known.match(name) is None]:
        raise UsageError(f"no label lies on {some_of(unknown)}.")
    return np.isin(batch.column("chrom"), np.array([known.match(name) for name in names], object))


def in_split(batch: Batch, split: str) -> np.ndarray:
    return batch.column("split") == split if "split" in batch else np.zeros(len(batch), bool)


def check_enough(examples: Examples, purpose: str, fewest: int = FEWEST_EXAMPLES) -> None:
    positives = int(examples.labels.sum())
    if min(positives, examples.labels.size - positives) < fewest:
        raise InputError(
            f"{len(examples):,} rows with {positives:,} positive labels are too few {purpose}: "
            f"that takes {fewest} or more of each class."
        )


def fit(predictor: Predictor, examples: Examples, held_out: np.ndarray, threads: int) -> Examples:
    """Fit on all other rows, and return those."""
    training = examples.take(~held_out)
    check_enough(training, "to train on")
    if examples.extra is not None:
        leaks = _may_overlap(examples.extra, examples.batch.take(held_out))
        training = replace(training, extra=examples.extra.take(~leaks))
    predictor.threads = threads
    with threadpool_limits(threads), predictor.blamed():
        predictor.fit(training)
    if predictor.offsets is not None and "threshold" not in vars(predictor):
        valid = in_split(training.batch, "valid")
        tuning = training.take(valid) if valid.any() else training
        cutoff = best_f(tuning.labels, score_in_batches(predictor, tuning.batch).scores)[0]
        predictor.threshold = float(f"{cutoff:.2g}")
    return training


def _may_overlap(extra: Batch, held_out: Batch) -> np.ndarray:
    """Extra rows that are test rows, or lie on a contig with held-out rows."""
    leaks = in_split(extra, "test")
    if len(held_out):
        names = ContigNames(held_out.column("chrom"))
        leaks |= np.array([names.match(name) is not None for name in extra.column("chrom")])
    return leaks
