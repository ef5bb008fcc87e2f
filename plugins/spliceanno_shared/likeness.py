"""Whether the human models fit a genome. One test decides for all of them.

The last 50 nt of an intron hold its branchpoint, its tract and its acceptor. The test compares the
genome's dinucleotides there, position by position, with those of human introns of like GC content.
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from spliceanno import Batch, C, Examples, G, Predictor, Sample, kmers
from spliceanno_shared.arithmetic import counts_by_column, look_up, shares
from spliceanno_shared.spliceosomal import distinct_spliceosomal

FEWEST_INTRONS = 100
_GC_CLASSES = 6
_LIMIT = 0.025
"""Human chromosomes and birds stay under it. Moving every site by 4 nt passes it."""
_CHANCE = 7.0
"""Over the number of introns, this is five standard deviations of a human sample's divergence."""
_ROUNDS = 200


class Verdict(NamedTuple):
    is_human: bool
    reason: str
    figures: dict[str, Any]

    def decision(self, consequence: str, **more: Any) -> dict[str, Any]:
        """For a model's `about`."""
        reason = f"{self.reason}; {consequence}"
        return {"reason": reason, "human_models_fit": self.is_human} | self.figures | more


class HumanLikeness(Predictor):
    """How human an intron's last 50 nt are; the defaults test a genome with it."""

    name = "human-likeness"
    element = "intron"
    track = "human_likeness"
    learns_from = "intron"
    model_file = Path(__file__).parent / "models" / "human-likeness.model"
    score_range = (-0.5, 0.5)
    score_description = (
        "Log-odds per dinucleotide of a human intron's end over random bases, in nats"
    )
    thread_safe = True

    def fit(self, examples: Examples) -> None:
        bases = _last_bases(examples.batch)
        by_gc = np.argsort(np.isin(bases, (C, G)).sum(axis=1), kind="stable")
        classes = np.array_split(kmers(bases, 2)[by_gc], _GC_CLASSES)
        self.profiles_ = shares(np.array([counts_by_column(words, 16) for words in classes]) + 0.5)

    def predict(self, batch: Batch) -> np.ndarray:
        words = kmers(_last_bases(batch), 2)
        tables = np.pad(np.log(16 * self.profiles_), ((0, 0), (0, 0), (0, 1)))
        return np.max([look_up(table, words).mean(axis=1) for table in tables], axis=0)

    def divergence(self, introns: Batch) -> float:
        """Chi-square per dinucleotide, less what chance gives, from the nearest mix of classes."""
        seen = counts_by_column(kmers(_last_bases(introns), 2), 16)
        mix = np.ones(_GC_CLASSES)
        for _ in range(_ROUNDS):
            ratio = seen / np.tensordot(mix, self.profiles_, 1)
            mix = shares(mix * (self.profiles_ * ratio).sum(axis=(1, 2)) + 1e-12)
        columns = seen.sum(axis=1, keepdims=True)
        expected = np.tensordot(mix, self.profiles_, 1) * columns
        chi_square = ((seen - expected) ** 2 / np.maximum(expected, 1e-9)).sum()
        return float((chi_square - 15 * np.count_nonzero(columns)) / max(seen.sum(), 1))


def _last_bases(introns: Batch) -> np.ndarray:
    return introns.window("acceptor", -50, -2, clip=True)


def verdict_on(sample: Sample) -> Verdict:
    if sample.species == "human":
        return Verdict(True, "the species was given as human", {})
    return sample.introns.cached(_tested, sample.model)


def _tested(introns: Batch, model: Any) -> Verdict:
    introns = distinct_spliceosomal(introns)
    if (count := len(introns)) < FEWEST_INTRONS:
        reason = f"{count} introns are too few to tell whether the human models fit"
        return Verdict(True, reason, {"introns_tested": count})
    divergence, limit = model(HumanLikeness.name).divergence(introns), _LIMIT + _CHANCE / count
    is_human = divergence <= limit
    reason = (
        f"the ends of {count:,} introns are {'like' if is_human else 'unlike'} human ones "
        f"(divergence {max(divergence, 0):.3f}, limit {limit:.3f})"
    )
    figures = {"divergence": round(divergence, 4), "limit": round(limit, 4)}
    return Verdict(is_human, reason, {"introns_tested": count} | figures)
