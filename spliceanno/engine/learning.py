"""Fitting a predictor, with held-out rows kept out of everything that it sees."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from spliceanno.contract.batch import Batch
from spliceanno.contract.examples import Examples
from spliceanno.contract.plugin import blamed
from spliceanno.contract.predictor import Predictor
from spliceanno.contract.scoring import scores_of
from spliceanno.contract.shapes import shape_of
from spliceanno.contract.shapes.shape import ranked_last
from spliceanno.errors import InputError, UsageError, some_of
from spliceanno.inputs.contigs import ContigNames

FEWEST_EXAMPLES = 20


def contigs_of(examples: Examples) -> set[str]:
    batches = (batch for batch in (examples.batch, examples.extra) if batch and "chrom" in batch)
    return {name for batch in batches for name in batch.column("chrom") if name}


def check_contigs(examples: Examples, names: Sequence[str]) -> None:
    known = ContigNames(contigs_of(examples) or examples.batch.column("chrom")) if names else None
    if unknown := [name for name in names if known and known.match(name) is None]:
        raise UsageError(f"no label lies on {some_of(unknown)}.")


def on_contigs(batch: Batch, names: Sequence[str]) -> np.ndarray:
    if not len(names):
        return np.zeros(len(batch), bool)
    wanted = ContigNames(names)
    contigs, contig = np.unique(batch.column("chrom"), return_inverse=True)
    return np.array([wanted.match(name) is not None for name in contigs], bool)[contig]


def in_split(batch: Batch, split: str) -> np.ndarray:
    return batch.column("split") == split if "split" in batch else np.zeros(len(batch), bool)


def check_enough(examples: Examples, purpose: str, fewest: int = FEWEST_EXAMPLES) -> None:
    positives = int(examples.labels.sum())
    if min(positives, examples.labels.size - positives) < fewest:
        raise InputError(
            f"{len(examples):,} rows with {positives:,} positive labels are too few {purpose}: "
            f"that takes {fewest} or more of each class."
        )


def fit(
    predictor: Predictor,
    examples: Examples,
    held_out: np.ndarray,
    contigs: Sequence[str],
    threads: int,
) -> Examples:
    """Fit on all other rows, and return those. `contigs` are held out of the extra table too."""
    training = examples.take(~held_out & ~in_split(examples.batch, "overlap"))
    if predictor.learns_from == "labels":
        check_enough(training, "to train on")
    if examples.extra is not None:
        training.extra = examples.extra.take(~_leaks(examples, held_out, contigs))
    predictor.threads = threads
    with threadpool_limits(threads), blamed(predictor):
        predictor.fit(training)
    if "threshold" not in vars(predictor) and training.labels.any():
        valid = in_split(training.batch, "valid")
        tuned = shape_of(predictor).best_threshold(
            training.take(valid) if valid.any() else training
        )
        predictor.threshold = tuned or predictor.threshold
    return training


def _leaks(examples: Examples, held_out: np.ndarray, contigs: Sequence[str]) -> np.ndarray:
    """Extra rows that are test rows or held-out rows, or whose contig is held out whole."""
    extra, tested = examples.extra, examples.batch.take(held_out)
    assert extra is not None
    leaks = in_split(extra, "test")
    if "chrom" in tested and "chrom" in extra:
        whole = set(tested.column("chrom")) - set(examples.batch.take(~held_out).column("chrom"))
        contigs = [*contigs, *whole]
    seen = set(_fingerprints(tested))
    is_tested = np.array([fingerprint in seen for fingerprint in _fingerprints(extra)], bool)
    return leaks | on_contigs(extra, contigs) | is_tested


def _fingerprints(batch: Batch) -> list[bytes]:
    """The bases at the acceptor, which tell an element whatever its table calls it."""
    window = (-24, 0) if batch.element == "intron" else (-16, 8)
    return [row.tobytes() for row in batch.window("acceptor", *window, lenient=True)]


def held_out_scores(predictor: Predictor, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """The scores, with missing ones ranked last, and which of them reach the threshold."""
    scores = scores_of(predictor, examples.batch, ["score"]).score
    return ranked_last(scores), scores >= predictor.threshold


def figures(
    predictor: Predictor, examples: Examples, scores: np.ndarray, called: np.ndarray
) -> dict[str, float]:
    found = shape_of(predictor).figures(examples, scores, called)
    return {name: round(float(value), 4) for name, value in found.items()}
