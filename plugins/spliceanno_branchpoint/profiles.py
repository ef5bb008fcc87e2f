"""Four of the five feature sets of Zhang et al. 2017, over an intron's last 55 bases."""

import numpy as np

from spliceanno import Batch, Column, Examples, Feature, InputError, kmers

WINDOW = range(-55, 0)
NONAMER_SITES = range(-50, -5)
"""The 45 positions that are the sixth base of a nonamer, with five bases after them."""
_NONAMERS = 4**9
_DINUCLEOTIDE_ORDER = "AA AC CA AG GA AT TA CC CG GC CT TC GG GT TG TT".split()


def tail(batch: Batch) -> np.ndarray:
    return batch.window("acceptor", WINDOW.start, WINDOW.stop, clip=True)


class Profile(Feature):
    element = "intron"
    thread_safe = True


class SparseProfile(Profile):
    """Each of the last 55 bases as four indicators; an unknown base is a quarter of each."""

    name = "sparse_profile"
    columns = tuple(
        Column(f"sp{offset}_{base}", float, f"1 if the base at offset {offset} is {base}, else 0")
        for offset in WINDOW
        for base in "ACGT"
    )
    _bits = np.vstack([np.eye(4), np.full((2, 4), 0.25)]).astype(np.float32)

    def transform(self, batch: Batch) -> np.ndarray:
        return self._bits.take(tail(batch), axis=0).reshape(len(batch), len(self.columns))


def _dinucleotide_bits() -> np.ndarray:
    code = [_DINUCLEOTIDE_ORDER.index(first + second) for first in "ACGT" for second in "ACGT"]
    bits = np.array(code)[:, None] >> np.array([3, 2, 1, 0]) & 1
    return np.vstack([bits, np.full(4, 0.5)]).astype(np.float32)


class DinucleotideProfile(Profile):
    """Each of the last 54 dinucleotides as a four-bit code."""

    name = "dinucleotide_profile"
    columns = tuple(
        Column(
            f"dn{offset}_{bit}",
            float,
            f"Bit {bit} of the code of the two bases from offset {offset}",
        )
        for offset in WINDOW[:-1]
        for bit in range(4)
    )
    _bits = _dinucleotide_bits()

    def transform(self, batch: Batch) -> np.ndarray:
        pairs = kmers(tail(batch), 2)
        return self._bits.take(pairs, axis=0).reshape(len(batch), len(self.columns))


class NonamerProfile(Profile):
    """A score for the nonamer around each position, summed over its overlapping words."""

    word: int
    weights_: np.ndarray
    """By place in the nonamer and word."""
    _table: tuple[np.ndarray, np.ndarray] | None = None

    def transform(self, batch: Batch) -> np.ndarray:
        if self._table is None or self._table[0] is not self.weights_:
            scores = self.weights_[0]
            for weights in self.weights_[1:]:
                # The new word overlaps the end of the sequence so far by all but its last base.
                overlap = 4 ** (self.word - 1)
                scores = (scores.reshape(-1, overlap, 1) + weights.reshape(overlap, 4)).ravel()
            # A nonamer with an unknown base gets the mean of all nonamers.
            self._table = self.weights_, np.append(scores, scores.mean()).astype(np.float32)
        return self._table[1].take(_nonamers(batch))

    def word_counts(self, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
        """In branchpoints' nonamers, and in all others; one is added to each count."""
        if examples.offsets is None:
            raise InputError("it is fitted on branchpoints, and these labels are not positions.")
        shared = [offset for offset in NONAMER_SITES if offset in examples.offsets]
        is_site = np.zeros((len(examples), len(NONAMER_SITES)), bool)
        is_site[:, [NONAMER_SITES.index(offset) for offset in shared]] = examples.labels[
            :, [examples.offsets.index(offset) for offset in shared]
        ]
        nonamers = _nonamers(examples.batch)

        def count(chosen: np.ndarray) -> np.ndarray:
            each = np.bincount(nonamers[chosen], minlength=_NONAMERS + 1)[:_NONAMERS]
            places = range(10 - self.word)
            return 1.0 + np.array(
                [each.reshape(4**at, 4**self.word, -1).sum((0, 2)) for at in places]
            )

        return count(is_site), count(~is_site)


def _nonamers(batch: Batch) -> np.ndarray:
    return kmers(tail(batch)[:, : len(NONAMER_SITES) + 8], 9)


class PWMProfile(NonamerProfile):
    """Each position's log-odds under a weight matrix of branchpoint nonamers."""

    name = "pwm_profile"
    columns = tuple(
        Column(f"pwm{offset}", float, f"Log-odds of a branchpoint at offset {offset}, in nats")
        for offset in NONAMER_SITES
    )
    word = 1

    def fit(self, examples: Examples) -> None:
        sites = self.word_counts(examples)[0]
        self.weights_ = np.log(4 * sites / sites.sum(axis=1, keepdims=True))


class MarkovProfile(NonamerProfile):
    """Each position's log-ratio of first-order Markov models: branchpoint against other."""

    name = "markov_profile"
    columns = tuple(
        Column(
            f"markov{offset}",
            float,
            f"Markov log-ratio of a branchpoint at offset {offset}, in nats",
        )
        for offset in NONAMER_SITES
    )
    word = 2

    def fit(self, examples: Examples) -> None:
        sites, others = map(_log_chain, self.word_counts(examples))
        self.weights_ = sites - others


def _log_chain(pair_counts: np.ndarray) -> np.ndarray:
    """The first pair's joint probability, then each base's given the one before."""
    counts = pair_counts.reshape(-1, 4, 4)
    probability = counts / counts.sum(axis=2, keepdims=True)
    probability[0] = counts[0] / counts[0].sum()
    return np.log(probability).reshape(-1, 16)
