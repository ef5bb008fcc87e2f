"""Scores learnt from short words: anywhere in the exon, or at their place in a splice site."""

import numpy as np

from spliceanno import Batch, Column, Examples, kmers
from spliceanno_cassette.base import ExonFeature, downstream, exon_of_base, exon_words, upstream
from spliceanno_shared.arithmetic import look_up
from spliceanno_shared.word_tables import prefixes, ridge


def skipping_of(inclusion: np.ndarray) -> np.ndarray:
    """0 for an exon in 99% of transcripts or more, rising to 1 at 84%."""
    return np.clip((0.99 - inclusion) / 0.15, 0, 1) ** 0.7


def inclusion_levels(batch: Batch) -> np.ndarray:
    """NaN where the labels give none."""
    return batch.column("inclusion") if "inclusion" in batch else np.full(len(batch), np.nan)


def skipping(examples: Examples) -> np.ndarray:
    """The labels, graded by inclusion level where that is known."""
    graded = skipping_of(inclusion_levels(examples.batch))
    return np.where(np.isnan(graded), examples.grades, graded)


def included(examples: Examples) -> np.ndarray:
    """The exons that show what a real exon is like."""
    return ~examples.labels | (inclusion_levels(examples.batch) > 0.8)


class SpliceSiteStrength(ExonFeature):
    """The acceptor's and the donor's log-likelihood under Markov models of well-included exons."""

    name = "splice_site_strength"
    columns = (
        Column("acceptor_strength", float, "Log-likelihood of the bases from -23 to +3, in nats"),
        Column("donor_strength", float, "Log-likelihood of the bases from -3 to +6, in nats"),
    )
    cross_fit = True

    def fit(self, examples: Examples) -> None:
        tables = []
        for words, k in zip(self._words(examples.batch), (2, 3), strict=True):
            seen = words[included(examples)].T
            counts = np.array([np.bincount(at, minlength=4**k + 1)[:-1] for at in seen]) + 0.5
            counts = counts.reshape(len(seen), -1, 4)
            chain = counts / counts.sum(axis=2, keepdims=True)
            chain[0] = counts[0] / counts[0].sum()
            table = np.log(chain).reshape(len(seen), -1)
            typical = np.average(table, axis=1, weights=counts.reshape(table.shape))
            tables.append(np.column_stack([table, typical]))
        self.acceptor_, self.donor_ = tables

    def transform(self, batch: Batch) -> np.ndarray:
        pairs = zip((self.acceptor_, self.donor_), self._words(batch), strict=True)
        return np.column_stack([look_up(table, words).sum(axis=1) for table, words in pairs])

    def _words(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        return kmers(batch.window("acceptor", -23, 3), 2), kmers(batch.window("donor", -3, 6), 3)


class WordScores(ExonFeature):
    """How the exon's 3- to 6-mers, and the words of its acceptor, go with skipping."""

    name = "word_scores"
    columns = (
        Column("exon_words", float, "How the exon's words go with skipping; higher is more"),
        Column("acceptor_words", float, "The same of the words from -30 to +5"),
    )
    cross_fit = True

    def fit(self, examples: Examples) -> None:
        from scipy import sparse

        batch, target = examples.batch, skipping(examples)
        exon, words = exon_of_base(batch), exon_words(batch, 6)
        counts = sparse.csr_array((_scale(batch)[exon], (exon, words)), (len(batch), 4097))
        self.exon_ = ridge(counts, prefixes(6, {3: 0.5, 4: 0.6, 5: 0.8, 6: 1}), target, 15)

        words = _acceptor_words(batch)
        places = words.shape[1]
        cell = (np.repeat(np.arange(len(batch)), places), (words + 65 * np.arange(places)).ravel())
        counts = sparse.csr_array((np.ones(words.size), cell), (len(batch), 65 * places))
        parts = sparse.block_diag([prefixes(3, {1: 1, 2: 0.4, 3: 0.3})] * places, "csr")
        self.acceptor_ = ridge(counts, parts, target, 500).reshape(places, 65)

    def transform(self, batch: Batch) -> np.ndarray:
        per_base = self.exon_.take(exon_words(batch, 6))
        exon = np.add.reduceat(per_base, batch.sequences().offsets[:-1]) * _scale(batch)
        return np.column_stack([exon, look_up(self.acceptor_, _acceptor_words(batch)).sum(axis=1)])


class FlankWords(ExonFeature):
    """How the 3- to 5-mers of each flank go with skipping."""

    name = "flank_words"
    columns = (
        Column("upstream_words", float, "How the words from -80 to -7 go with skipping"),
        Column("downstream_words", float, "The same of the words from +7 to +80"),
    )
    cross_fit = True

    def fit(self, examples: Examples) -> None:
        from scipy import sparse

        tables = []
        for words in self._words(examples.batch):
            cell = (np.repeat(np.arange(len(words)), words.shape[1]), words.ravel())
            counts = sparse.csr_array((np.ones(words.size), cell), (len(words), 1025))
            parts = prefixes(5, {3: 0.7, 4: 0.8, 5: 1})
            tables.append(ridge(counts, parts, skipping(examples), 10_000))
        self.tables_ = np.array(tables)

    def transform(self, batch: Batch) -> np.ndarray:
        pairs = zip(self.tables_, self._words(batch), strict=True)
        return np.column_stack([table.take(words).sum(axis=1) for table, words in pairs])

    def _words(self, batch: Batch) -> list[np.ndarray]:
        return [kmers(flank, 5) for flank in (upstream(batch)[:, :-6], downstream(batch)[:, 6:])]


def _acceptor_words(batch: Batch) -> np.ndarray:
    return kmers(batch.window("acceptor", -30, 5), 3)


def _scale(batch: Batch) -> np.ndarray:
    return 1 / np.sqrt(batch.length * np.maximum(batch.length / 100, 1))
