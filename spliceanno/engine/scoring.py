"""Predictors' scores for a batch, whatever its source."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from spliceanno.arrays import run_starts
from spliceanno.contract.bases import N, decode
from spliceanno.contract.batch import Batch
from spliceanno.contract.predictor import Predictor
from spliceanno.outputs.cells import significant

BATCH_SIZE = 2048
NO_SCORE = -1.0


class Scored(NamedTuple):
    scores: np.ndarray
    """NO_SCORE for an unscorable element, and for a position that is N or outside its intron."""
    reason: np.ndarray
    """Why an element has no score, or empty."""
    bases: np.ndarray
    """The base at each position, for a per-position predictor."""

    @staticmethod
    def joined(parts: "list[Scored]") -> "Scored":
        return Scored(*map(np.concatenate, zip(*parts, strict=True)))


class Sites(NamedTuple):
    row: np.ndarray
    offset: np.ndarray
    base: np.ndarray
    score: np.ndarray
    rank: np.ndarray


def score(predictor: Predictor, batch: Batch) -> Scored:
    offsets = predictor.offsets
    bases = np.empty((len(batch), 0), np.uint8)
    scores = predictor.checked_predict(batch)
    with predictor.blamed():
        reasons = {
            name: predictor.checked(mask, (len(batch),)).astype(bool)
            for name, mask in predictor.unscorable(batch).items()
        }
    if offsets is not None:
        bases = batch.window("acceptor", offsets.start, offsets.stop, clip=True)
        known = bases < N
        scores = np.where(known, scores, np.float32(NO_SCORE))
        reasons["intron_too_short_for_model"] = batch.length <= -offsets.stop
        reasons["unknown_bases"] = reasons.get("unknown_bases", False) | (
            ~known.any(axis=1) & (batch.length > -offsets.stop)
        )
    else:
        scores = scores.astype(np.float64)
    reason = np.full(len(batch), "", object)
    for name, mask in reversed(reasons.items()):
        reason[mask] = name
        scores[mask] = NO_SCORE
    return Scored(scores, reason, bases)


def score_in_batches(predictor: Predictor, batch: Batch) -> Scored:
    return Scored.joined([score(predictor, part) for part in split(batch, BATCH_SIZE)])


def split(batch: Batch, batch_size: int) -> Iterator[Batch]:
    if len(batch) <= batch_size:
        return iter([batch])
    return (batch.take(slice(at, at + batch_size)) for at in range(0, len(batch), batch_size))


def best_sites(scored: Scored, offsets: range, min_score: float) -> Sites:
    """Each intron's best position, and any other that scores `min_score` or more; best first."""
    # A little under the limit, which applies to the score as it is written.
    wanted = scored.scores >= min_score * 0.9999
    wanted[np.arange(len(wanted)), scored.scores.argmax(axis=1)] = True
    row, column = np.nonzero(wanted)
    exact = scored.scores[row, column]
    order = np.argsort(2.0 * row - exact, kind="stable")
    row, column, rounded = row[order], column[order], significant(exact[order])
    first = run_starts(row)
    rank = np.arange(len(row)) - np.flatnonzero(first)[np.cumsum(first) - 1] + 1
    keep = (first & (rounded >= 0)) | (rounded >= max(min_score, 0))
    row, column = row[keep], column[keep]
    return Sites(row, column + offsets.start, scored.bases[row, column], rounded[keep], rank[keep])


def letters(codes: np.ndarray) -> pa.Array:
    """One string per row of base codes."""
    width = codes.shape[1] if codes.ndim > 1 else 1
    edges = np.arange(len(codes) + 1, dtype=np.int32) * width
    return pa.StringArray.from_buffers(len(codes), pa.py_buffer(edges), pa.py_buffer(decode(codes)))


def count_reasons(reason: np.ndarray) -> Counter[str]:
    return Counter(reason[reason != ""].tolist())
