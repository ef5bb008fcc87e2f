"""Learning a `Motif`: from labelled sites, or by expectation maximisation from none.

Left to itself, EM turns a weak motif into whatever is common, such as runs of T. So it is first
held to the YTNAY that known branchpoints resemble. Unless that shows a plain motif, it then runs
free, from YTNAY and from the most enriched word. A free motif must be clearly the better to win.
"""

import numpy as np

from spliceanno import T
from spliceanno_branchpoint.motif import CENTRE, MOTIF, TRACT, Ends, Motif
from spliceanno_shared.arithmetic import counts_by_column, look_up, shares

_YTNAY = {
    -3: (0.15, 0.45, 0.1, 0.3),
    -2: (0.08, 0.1, 0.07, 0.75),
    -1: (0.3, 0.25, 0.25, 0.2),
    0: (0.997, 0.001, 0.001, 0.001),
    1: (0.15, 0.4, 0.1, 0.35),
}
_ROUNDS = 8
_PLAIN_TO_SEE = 1.0
"""Evidence, in nats, from which a second run could find nothing better."""
_CLEARLY_BETTER = 0.25
_TRACT_WEIGHT = 0.3
"""Neighbouring pairs say much the same, and their full odds would pull sites into every T-run."""
_FAR_SITES = 0.01


def from_labels(ends: Ends, labels: np.ndarray) -> Motif:
    learner = _Learner(ends)
    weights = (labels / np.maximum(labels.sum(axis=1, keepdims=True), 1)).ravel()[ends.cell]
    distance = learner.smoothed(np.bincount(ends.column, weights, ends.width))
    return learner.with_evidence(learner.estimate(weights, distance, hold=0))


def from_nothing(ends: Ends) -> Motif:
    learner = _Learner(ends)
    start = learner.near_25()
    held = learner.run(start, is_held=True)
    if held.evidence[0] >= _PLAIN_TO_SEE:
        return held
    runs = (learner.run(each, is_held=False) for each in (start, learner.enriched_word(start)))
    free = max(runs, key=lambda motif: motif.evidence[0])
    return free if free.evidence[0] > held.evidence[0] + _CLEARLY_BETTER else held


class _Learner:
    def __init__(self, ends: Ends) -> None:
        self.ends, self.depth = ends, np.arange(ends.width, 0, -1)
        self.composition = shares(counts_by_column(ends.codes[:, -80:], 4).sum(axis=0) + 1)
        self.loose = np.array([_YTNAY.get(offset, self.composition) for offset in MOTIF])
        self.pairs = counts_by_column(ends.pairs, 16)
        self.triples = counts_by_column(ends.triples, 64)

    def near_25(self) -> Motif:
        distance = shares(np.exp(-(np.log(self.depth / 25) ** 2)) / self.depth)
        return self.estimate(np.zeros(len(self.ends.row)), distance, hold=1)

    def enriched_word(self, start: Motif) -> Motif:
        """The word NNTNAN that most exceeds what the background expects, wherever it lies."""
        ends = self.ends
        word = (ends.halves[0] % 64) * 64 + ends.halves[1] // 4
        chance = np.exp(ends.sums(look_up(start.background, ends.triples), range(-4, 2)))
        seen = np.bincount(word, minlength=4096)
        expected = np.bincount(word, chance, 4096) / np.maximum(seen, 1) * self.triples.sum()
        has_t = np.arange(4096) // 64 % 4 == T
        weights = 1.0 * (word == ((seen - expected) / np.sqrt(expected + 5) * has_t).argmax())
        distance = self.smoothed(np.bincount(ends.column, weights, ends.width))
        return self.estimate(weights, distance, hold=0.02)

    def run(self, motif: Motif, is_held: bool) -> Motif:
        ends = self.ends
        for _ in range(_ROUNDS):
            likelihood = motif.likelihood(ends)
            odds = motif.odds(ends, likelihood)
            weights = motif.posterior(ends, odds)
            # The hold slackens as the motif explains more.
            gain = np.log(ends.by_intron(odds) + 0.05).mean()
            hold = np.exp(-1.5 * max(gain, 0)) if is_held else 0
            distance = self._distance(motif, likelihood, steps=3 if is_held else 1)
            motif = self.estimate(weights, distance, hold)
        return self.with_evidence(motif)

    def _distance(self, motif: Motif, likelihood: np.ndarray, steps: int) -> np.ndarray:
        """Steps for the distance alone are cheap, and a weak motif needs many."""
        ends = self.ends
        for step in range(steps):
            weights = motif.posterior(ends, motif.odds(ends, likelihood))
            counts = np.bincount(ends.column, weights, ends.width)
            # Sharpened, or chance matches would slowly spread it over the whole window.
            motif = motif._replace(distance=self.smoothed(counts ** (1.15 if step == 0 else 1)))
        return motif.distance

    def smoothed(self, counts: np.ndarray) -> np.ndarray:
        """More so further from the acceptor, and with fewer introns."""
        bandwidth = np.maximum(0.35 * self.depth * len(self.ends) ** -0.2, 0.9)
        return shares(shares(_blurred(counts + 1e-9, bandwidth)) + _FAR_SITES / len(counts))

    def estimate(self, weights: np.ndarray, distance: np.ndarray, hold: float) -> Motif:
        """From each candidate's share of a site. `hold` weighs YTNAY against all the introns."""
        ends, sure = self.ends, np.flatnonzero(weights > 0.002)
        halves = [np.bincount(half, weights, 256).reshape(4, 4, 4, 4) for half in ends.halves]
        counts = [
            np.moveaxis(half, at, 0).sum(axis=(1, 2, 3)) for half in halves for at in range(4)
        ]
        bases = shares(np.array(counts) + ((hold + 0.01) * len(ends) + 2) * self.loose)
        in_motifs = self._counts(ends.triples, 64, sure, weights, MOTIF)
        in_tracts = self._counts(ends.pairs, 16, sure, weights, range(3, 3 + TRACT))
        tract_bases = shares(in_tracts.reshape(-1, 4).sum(axis=0) + 20 * self.composition)
        return Motif(
            bases,
            distance,
            _background(np.maximum(self.triples - in_motifs, 0)),
            self._tract(in_tracts),
            np.array([self.composition, tract_bases]),
            np.zeros(2),
        )

    def _counts(
        self, words: np.ndarray, kinds: int, which: np.ndarray, weights: np.ndarray, offsets: range
    ) -> np.ndarray:
        """By column and word: those at these offsets from some of the candidates."""
        ends = self.ends
        columns = np.minimum(ends.column[which, None] + np.array(offsets), ends.width - 1)
        cells = columns * (kinds + 1) + words[ends.row[which, None], columns]
        each = np.repeat(weights[which], len(offsets))
        return np.bincount(cells.ravel(), each, ends.width * (kinds + 1)).reshape(-1, kinds + 1)[
            :, :kinds
        ]

    def _tract(self, seen: np.ndarray) -> np.ndarray:
        """Against any bases at the same distance: all that lie near the acceptor are alike."""
        usual = shares(self.pairs + 1)
        odds = _TRACT_WEIGHT * np.log((seen.sum(axis=0) + 20) / (seen.sum(axis=1) @ usual + 20))
        centred = odds - np.log(usual @ np.exp(odds))[:, None]
        return np.pad(centred, ((0, 0), (0, 1))).astype(np.float32)

    def with_evidence(self, motif: Motif) -> Motif:
        """Read backwards, a motif keeps its composition: repeats and runs fit both ways alike."""
        ends, core = self.ends, np.arange(-3, 2)
        points = np.log(np.pad(motif.bases[CENTRE + core], ((0, 0), (0, 2)), constant_values=0.25))
        background = look_up(motif.background, ends.triples)

        def fit_by_intron(offsets: np.ndarray) -> np.ndarray:
            found = look_up(points, ends.codes.take(ends.cell[:, None] + offsets, mode="clip"))
            instead = ends.sums(background, range(offsets.min(), offsets.max() + 1))
            odds = np.exp(found.sum(axis=1) - instead) * motif.distance[ends.column]
            return np.log(ends.by_intron(odds) + 0.1)

        lead = fit_by_intron(core) - fit_by_intron(-core)
        z_score = lead.mean() / (lead.std() + 1e-9) * np.sqrt(len(lead))
        return motif._replace(evidence=np.array([lead.mean(), z_score]))


def _background(triples: np.ndarray) -> np.ndarray:
    """One chain of order 2, tilted towards the bases that are common around each column."""
    counts = triples.reshape(-1, 16, 4)
    chain = shares(counts.sum(axis=0) + 1)
    seen, expected = counts.sum(axis=1), counts.sum(axis=2) @ chain
    tilt = (_blurred(seen, 3.0) + 2) / (_blurred(expected, 3.0) + 2)
    table = np.log(shares(chain * tilt[:, None])).reshape(-1, 64)
    return np.pad(table, ((0, 0), (0, 1)), constant_values=np.log(0.25)).astype(np.float32)


def _blurred(counts: np.ndarray, bandwidth: np.ndarray | float) -> np.ndarray:
    column = np.arange(len(counts))
    kernel = np.exp(-0.5 * ((column[:, None] - column) / bandwidth) ** 2)
    return kernel / kernel.sum(axis=0) @ counts
