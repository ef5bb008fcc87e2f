"""Splice sites learnt from a genome's own introns, and the default that chooses."""

from itertools import product

import numpy as np

from spliceanno import A, Batch, C, Examples, G, InputError, Predictor, Sample, T, UsageError, kmers
from spliceanno_shared.arithmetic import logistic
from spliceanno_shared.likeness import verdict_on
from spliceanno_shared.spliceosomal import distinct_spliceosomal
from spliceanno_sites.base import SITES, SitePredictor
from spliceanno_sites.net import SpliceSiteNet

FEWEST_INTRONS = 20
_MOST_INTRONS = {"adapt": 3000, "fit": 30_000}
_REACH, _DECOY_REACH = 48, 40
_CORE = {"acceptor": range(-14, 3), "donor": range(-4, 9)}
_ENDS = {"acceptor": (-2, 4 * A + G), "donor": (0, 4 * G + T)}
"""Where the intron's two bases lie, and the usual ones."""
_ZONES = np.digitize(np.arange(-_REACH, _REACH - 3), (-34, -24, -17, -11, -4, 0, 8, 24))
_IS_CTRAY = np.isin(np.arange(1025), kmers(np.array([*product([C], [T], [A, G], [A], [C, T])]), 5))
_BLOCK, _ZONED = 300, 2100
_WEIGHTS = _ZONED + 257 * (_ZONES[-1] + 1)
_STEPS, _RATE = 30, 1.2
_PENALTY, _ZONED_PENALTY = 3.0, 25.0


class SpliceSiteWords(SitePredictor):
    """Short words around a genome's own sites, against those around other AGs and GTs nearby."""

    name = "splice-site-words"
    learns_from = "intron"
    windows = dict.fromkeys(SITES, range(-_REACH, _REACH))

    def fit(self, examples: Examples) -> None:
        self.learn(examples.batch, _MOST_INTRONS["fit"])

    def adapt(self, sample: Sample) -> Predictor:
        if not hasattr(self, "weights_"):
            if not len(sample.introns):
                raise UsageError(f"{self.name} has no genome to learn from: `train` it first.")
            self.learn(sample.introns, _MOST_INTRONS["adapt"])
        return self

    def learn(self, introns: Batch, most: int) -> None:
        introns, random = distinct_spliceosomal(introns), np.random.default_rng(0)
        if len(introns) < FEWEST_INTRONS:
            raise InputError(f"it takes {FEWEST_INTRONS} distinct introns, not {len(introns)}.")
        introns = introns.take(np.sort(random.permutation(len(introns))[:most]))
        weights, ends = [], []
        for kind in SITES:
            wide = introns.window(kind, -_REACH - _DECOY_REACH, _REACH + _DECOY_REACH, lenient=True)
            real, decoys = wide[:, _DECOY_REACH:-_DECOY_REACH], _decoys(wide, kind, random)
            labels = np.repeat([1, 0], [len(real), len(decoys)])
            weights.append(_logistic_regression(_words(np.vstack([real, decoys]), kind), labels))
            # Every decoy has the usual two bases, so any others count by how rare they are.
            counts = np.bincount(_ends(real, kind), minlength=17) + 0.1
            ends.append(np.log(counts / counts.max()))
        self.weights_, self.ends_ = np.array(weights), np.array(ends)

    def values(self, kind: str, codes: np.ndarray) -> dict[str, np.ndarray]:
        weights, ends = self.weights_[SITES.index(kind)], self.ends_[SITES.index(kind)]
        return {"logit": weights.take(_words(codes, kind)).sum(axis=1) + ends[_ends(codes, kind)]}


class SpliceSiteAuto(SitePredictor):
    """The human network where it fits the genome, and else words learnt from its own sites."""

    name = "splice-site-auto"
    default = True

    def adapt(self, sample: Sample) -> Predictor:
        if (verdict := verdict_on(sample)).is_human:
            return sample.model(SpliceSiteNet.name)
        model = sample.model(SpliceSiteWords.name).adapt(sample)
        model.about["species"] = sample.species or "this genome"
        model.about["decision"] = verdict.decision("splice sites were learnt from them")
        return model


def _ends(codes: np.ndarray, kind: str) -> np.ndarray:
    first = _REACH + _ENDS[kind][0]
    return kmers(codes[:, first : first + 2], 2)[:, 0]


def _decoys(wide: np.ndarray, kind: str, random: np.random.Generator) -> np.ndarray:
    """Windows around the nearest other AG or GT, and around one at random."""
    shifts = np.arange(-_DECOY_REACH, _DECOY_REACH + 1)
    first, usual = _ENDS[kind]
    is_decoy = (kmers(wide, 2)[:, _REACH + _DECOY_REACH + first + shifts] == usual) & (shifts != 0)
    rows = np.flatnonzero(is_decoy.any(axis=1))
    chosen = [
        np.where(is_decoy[rows], rank, np.inf).argmin(axis=1)
        for rank in (np.abs(shifts), random.random((len(rows), len(shifts))))
    ]
    return np.vstack([wide[rows[:, None], at[:, None] + np.arange(2 * _REACH)] for at in chosen])


def _words(codes: np.ndarray, kind: str) -> np.ndarray:
    """Each row's entries of the weights, in blocks of `_BLOCK`."""
    core = codes[:, _REACH + _CORE[kind].start : _REACH + _CORE[kind].stop]
    places = np.arange(core.shape[1])
    is_rival = kmers(codes, 2) == _ENDS[kind][1]
    is_branch = _IS_CTRAY.take(kmers(codes, 5))
    rival_before = _first(is_rival[:, _REACH - 3 :: -1])
    branch_before = _first(is_branch[:, _REACH - 7 :: -1])
    # The spliceosome takes the first AG that lies far enough after a branchpoint.
    room = np.clip((branch_before - rival_before) // 3 + 1, 0, 5)
    blocks = [
        0 * room,
        rival_before // 2,
        _first(is_rival[:, _REACH + 1 :]) // 2,
        branch_before // 3 * 6 + room,
        _first(is_branch[:, _REACH - 6 :]) // 3,
        np.minimum(core, 4) + 5 * places,
        kmers(core, 2) + 17 * places[:-1],
        kmers(codes, 4) + 257 * _ZONES,
    ]
    return np.hstack([words + _BLOCK * number for number, words in enumerate(blocks)])


def _first(flags: np.ndarray) -> np.ndarray:
    """As a column; the rows' length where there is none."""
    return np.pad(flags, ((0, 0), (0, 1)), constant_values=True).argmax(axis=1)[:, None]


def _logistic_regression(words: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """With classes of equal weight. A few steps do, and take less than loading scikit-learn."""
    row_weights = 0.5 * len(labels) / np.bincount(labels)[labels]
    penalty = np.where(np.arange(_WEIGHTS) >= _ZONED, _ZONED_PENALTY, _PENALTY)
    # The entries of a block all move a row the same way, so each may move only a little.
    block = np.minimum(np.arange(_WEIGHTS), _ZONED) // _BLOCK
    width = np.bincount(block[words[0]])[block]
    curvature = np.bincount(words.ravel(), minlength=_WEIGHTS) * width + penalty * _RATE
    weights, speed = np.zeros(_WEIGHTS), np.zeros(_WEIGHTS)
    for _ in range(_STEPS):
        ahead = weights + 0.85 * speed
        errors = (logistic(ahead.take(words).sum(axis=1)) - labels) * row_weights
        slope = np.bincount(words.ravel(), np.repeat(errors, words.shape[1]), _WEIGHTS)
        speed = 0.85 * speed - _RATE * (slope + penalty * ahead) / curvature
        weights += speed
    return weights
