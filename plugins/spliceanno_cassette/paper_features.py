"""The 16 features of "The Identification of Human Cassette Exons based on SVM"."""

import numpy as np

from spliceanno import Batch, C, Column, Examples, Feature, G, N, T, kmers
from spliceanno_cassette.base import (
    FLANK,
    ExonFeature,
    downstream,
    exon_of_base,
    exon_words,
    upstream,
)
from spliceanno_shared.arithmetic import look_up

_CLASSES = ("constitutive", "cassette")
_WORD = 5
_WORDS = 4**_WORD


class ExonLength(ExonFeature):
    """The exon's length, and whether it is a multiple of three."""

    name = "exon_length"
    columns = (
        Column("exon_length", int, "The length in nt"),
        Column("keeps_frame", int, "1 if that is a multiple of 3"),
    )

    def transform(self, batch: Batch) -> np.ndarray:
        return np.column_stack([batch.length, batch.length % 3 == 0])


class IncrementOfDiversity(ExonFeature):
    """How unlike each class the 5-mers of the exon and of each flank are."""

    name = "diversity_increment"
    columns = tuple(
        Column(
            f"id_{part}_{c}",
            float,
            f"Increment of diversity of the {part} 5-mers against {c} exons, in bits",
        )
        for part in ("upstream", "exon", "downstream")
        for c in _CLASSES
    )
    cross_fit = True

    def fit(self, examples: Examples) -> None:
        self.counts_ = np.array(
            [
                np.bincount(examples.labels[row] * _WORDS + word, count, 2 * _WORDS).reshape(2, -1)
                for row, word, count in _word_counts(examples.batch)
            ]
        ).astype(np.int64)

    def transform(self, batch: Batch) -> np.ndarray:
        columns = []
        for (row, word, count), pools in zip(_word_counts(batch), self.counts_, strict=True):
            total = np.bincount(row, count, len(batch))
            for pool in pools:
                # D = N log N - sum(n log n); words that the sequence lacks cancel out.
                within = np.bincount(row, _mixing(count, pool[word]), len(batch))
                columns.append(_mixing(total, pool.sum()) - within)
        return np.column_stack(columns)


def _word_counts(batch: Batch) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For the upstream flank, the exon and the downstream flank: row, 5-mer and its count."""
    flank_rows = np.repeat(np.arange(len(batch)), FLANK - _WORD + 1)
    counted = []
    for row, word in (
        (flank_rows, kmers(upstream(batch), _WORD).ravel()),
        (exon_of_base(batch), exon_words(batch, _WORD)),
        (flank_rows, kmers(downstream(batch), _WORD).ravel()),
    ):
        pairs, count = np.unique((row * _WORDS + word)[word < _WORDS], return_counts=True)
        counted.append((pairs // _WORDS, pairs % _WORDS, count))
    return counted


def _mixing(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    def n_log_n(n: np.ndarray) -> np.ndarray:
        return n * np.log2(np.maximum(n, 1))

    return n_log_n(x + y) - n_log_n(x) - n_log_n(y)


class SpliceSitePWM(ExonFeature):
    """The acceptor (-24 to +2) and the donor (-3 to +6) under each class's weight matrix."""

    name = "splice_site_pwm"
    columns = tuple(
        Column(
            f"pwm_{site}_{c}",
            float,
            f"The {site}'s log-odds under the matrix of {c} exons, in bits",
        )
        for site in ("acceptor", "donor")
        for c in _CLASSES
    )

    def fit(self, examples: Examples) -> None:
        self.acceptor_, self.donor_ = (
            np.array([_log_odds(window[examples.labels == label]) for label in (False, True)])
            for window in self._windows(examples.batch)
        )

    def transform(self, batch: Batch) -> np.ndarray:
        pairs = zip(self._windows(batch), (self.acceptor_, self.donor_), strict=True)
        return np.column_stack(
            [look_up(pwm, window).sum(axis=1) for window, pwms in pairs for pwm in pwms]
        )

    def _windows(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        return batch.window("acceptor", -24, 2), batch.window("donor", -3, 6)


def _log_odds(windows: np.ndarray) -> np.ndarray:
    """By position and base code; N scores 0."""
    counts = 1 + np.column_stack([(windows == base).sum(axis=0) for base in range(N)])
    return np.pad(np.log2(4 * counts / counts.sum(axis=1, keepdims=True)), ((0, 0), (0, 1)))


class HeterogeneityIndex(ExonFeature):
    """Period-3 bias: Pearson's chi-square of the exon's bases by frame."""

    name = "heterogeneity_index"
    columns = (Column("heterogeneity_index", float, "Chi-square of the bases by frame"),)

    def transform(self, batch: Batch) -> np.ndarray:
        codes = batch.sequences().codes
        # Which frame is called first does not change the statistic.
        frame = np.tile(np.array([0, 5, 10], np.uint8), len(codes) // 3 + 1)[: len(codes)]
        cell = exon_of_base(batch, 15) + (frame + codes)
        seen = np.bincount(cell, minlength=15 * len(batch)).reshape(-1, 3, 5)[:, :, :N]
        total = np.maximum(seen.sum(axis=(1, 2), keepdims=True), 1)
        expected = seen.sum(axis=1, keepdims=True) * seen.sum(axis=2, keepdims=True) / total
        cells = (seen - expected) ** 2 / np.where(expected > 0, expected, 1)
        return cells.sum(axis=(1, 2))[:, None]


class FlankGC(ExonFeature):
    """G and C among the last 70 bases before the exon, and the first 40 after it."""

    name = "flank_gc"
    columns = (
        Column("gc_upstream", int, "G and C among the 70 nt before the exon"),
        Column("gc_downstream", int, "G and C among the 40 nt after it"),
    )

    def transform(self, batch: Batch) -> np.ndarray:
        flanks = upstream(batch)[:, -70:], downstream(batch)[:, :40]
        return np.column_stack([((flank == G) | (flank == C)).sum(axis=1) for flank in flanks])


class TractIntensity(ExonFeature):
    """The most C and T in any 19 bases from -40 to -5."""

    name = "ppt_intensity"
    columns = (Column("ppt_intensity", int, "The most C and T in any 19 nt from -40 to -5"),)

    def transform(self, batch: Batch) -> np.ndarray:
        region = upstream(batch)[:, -40:-4]
        running = np.pad((region == C) | (region == T), ((0, 0), (1, 0))).cumsum(axis=1)
        return (running[:, 19:] - running[:, :-19]).max(axis=1, keepdims=True)


FEATURES: list[type[Feature]] = [
    ExonLength,
    IncrementOfDiversity,
    SpliceSitePWM,
    HeterogeneityIndex,
    FlankGC,
    TractIntensity,
]
