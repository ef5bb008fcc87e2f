"""Branchpoint predictors that learn from a genome's own introns, and the default that chooses.

The constants were fitted on made-up species: human introns with known sites, whose distance, motif
or GC content was changed.
"""

from typing import Any

import numpy as np

from spliceanno import Batch, C, Examples, G, InputError, N, Predictor, Sample, T, UsageError
from spliceanno_branchpoint.base import BranchpointPredictor
from spliceanno_branchpoint.minor import FIRST_OFFSET
from spliceanno_branchpoint.motif import Ends, Motif
from spliceanno_branchpoint.motif_learning import from_labels, from_nothing
from spliceanno_branchpoint.net import BranchpointNet
from spliceanno_branchpoint.strength import MotifHolder
from spliceanno_shared.arithmetic import log_odds, logistic
from spliceanno_shared.likeness import verdict_on
from spliceanno_shared.spliceosomal import distinct_spliceosomal

WIDTH = 250
FEWEST_INTRONS = 20
_MOST_INTRONS = {"adapt": 3000, "fit": 20_000}
_FOUND_Z, _FOUND, _ENOUGH_ALONE = 3.0, 0.15, 2.0
"""Evidence, in nats: a motif is surely there, and it needs no help from the network."""
_WEAK, _STRONG = 0.5, 0.85
_WITHOUT_A_MOTIF = 0.1
_HUMAN_OFFSET = -24
"""The `usual_offset` that is learnt from human introns."""
_HUMAN_GC = 0.42
_FILLER = np.array([T, T, C, T, T, T, C, C, T, T, C, T, C, T, T, C], np.uint8)
_KEPT = 4


class BranchpointMotif(MotifHolder):
    """A motif, its distance and its tract, learnt from introns without labels; up to 250 nt."""

    name = "branchpoint-motif"
    offsets = range(-WIDTH, 0)
    learns_from = "intron"
    threshold = 0.3

    def fit(self, examples: Examples) -> None:
        if examples.labels.any():
            self.motif = from_labels(Ends(examples.batch, WIDTH), examples.labels)
        else:
            self.motif = learn(examples.batch, _MOST_INTRONS["fit"])
        self.about |= motif_figures(self.learnt)

    def adapt(self, sample: Sample) -> Predictor:
        if self.motif is None and not len(sample.introns):
            raise UsageError(f"{self.name} has no genome to learn from: `train` it, and pass that.")
        if self.motif is None:
            self.motif = learn(sample.introns, _MOST_INTRONS["adapt"])
            self.about["decision"] = {"reason": _finding(self.learnt)} | motif_figures(self.learnt)
        return self

    @property
    def learnt(self) -> Motif:
        assert self.motif is not None
        return self.motif

    def predict(self, batch: Batch) -> np.ndarray:
        motif, ends = self.learnt, Ends(batch, WIDTH)
        posterior = motif.posterior(ends, motif.odds(ends, motif.likelihood(ends)))
        scores = self.calibrated(batch, ends, posterior) * np.float32(_sureness(motif))
        rows, as_minor, _ = self.minor_sites(batch)
        scores[rows] = np.pad(as_minor, ((0, 0), (WIDTH + FIRST_OFFSET, 0)))
        return scores

    def calibrated(self, batch: Batch, ends: Ends, posterior: np.ndarray) -> np.ndarray:
        """Where the motif is weak an intron has several sites, not the one that EM assumes."""
        lift = self.by_evidence(1.05, 0.35) + 0.8 * self.gc_excess
        return ends.spread(logistic(log_odds(posterior) + lift))

    @property
    def gc_excess(self) -> float:
        """The fewer As there are, the more of those that look like a site are one."""
        return float(self.learnt.composition[0, [C, G]].sum()) - _HUMAN_GC

    def by_evidence(self, if_weak: float, if_strong: float) -> float:
        return float(np.interp(self.learnt.evidence[0], (_WEAK, _STRONG), (if_weak, if_strong)))

    def unscorable(self, batch: Batch) -> dict[str, np.ndarray]:
        """Unknown bases count by how likely a site is there."""
        is_unknown = batch.window("acceptor", -WIDTH, 0, clip=True, lenient=True) == N
        hidden = is_unknown.astype(np.float32) @ self.learnt.distance.astype(np.float32)
        return super().unscorable(batch) | {"unknown_bases": hidden > 0.25}


class BranchpointBlend(BranchpointMotif):
    """A learnt motif, and the human network reading introns as if at the human distance."""

    name = "branchpoint-blend"
    needs = (*MotifHolder.needs, BranchpointNet.name)

    def calibrated(self, batch: Batch, ends: Ends, posterior: np.ndarray) -> np.ndarray:
        by_network = log_odds(self._respaced_scores(batch), floor=0.002)
        by_motif = log_odds(ends.spread(posterior), floor=0.002)
        network, motif = self.by_evidence(0.9, 0.44), self.by_evidence(0.08, 0.89)
        lift = self.by_evidence(0.1, 0) + 1.9 * self.gc_excess
        return logistic(network * by_network + motif * by_motif + lift)

    def _respaced_scores(self, batch: Batch) -> np.ndarray:
        """The tract is lengthened or cut, just before the acceptor's last bases."""
        network: Any = self.needed(BranchpointNet.name)
        seen = np.array(network.offsets)
        shift = max(self.learnt.usual_offset - _HUMAN_OFFSET, -WIDTH - seen[0])
        real = np.where(seen >= -_KEPT, seen, seen + shift)
        is_real = (seen >= -_KEPT) | (real < -_KEPT)
        codes = np.tile(_FILLER[seen % len(_FILLER)], (len(batch), 1))
        window = batch.window("acceptor", -WIDTH, 0, clip=True, lenient=True)
        codes[:, is_real] = window[:, real[is_real]]
        scores = np.zeros((len(batch), WIDTH), np.float32)
        scores[:, real[is_real]] = network.probabilities(codes)[:, is_real]
        return scores


class BranchpointAuto(BranchpointPredictor):
    """The human network, a motif learnt from the genome, or both: whichever fits its introns."""

    name = "branchpoint-auto"
    offsets = BranchpointNet.offsets
    columns = MotifHolder.columns
    default = True

    def adapt(self, sample: Sample) -> Predictor:
        verdict = verdict_on(sample)
        model: Any
        if verdict.is_human:
            model = sample.model(BranchpointNet.name)
            motif, finding = model.motif, "using the human network"
        else:
            motif = learn(sample.introns, _MOST_INTRONS["adapt"])
            is_alone = motif.evidence[0] >= _ENOUGH_ALONE or not _is_found(motif)
            model = sample.model((BranchpointMotif if is_alone else BranchpointBlend).name)
            model.motif, model.about["species"] = motif, sample.species or "this genome"
            finding = _finding(motif) + ", and joined with the human network" * (not is_alone)
        if len(sample.introns):
            model.about["decision"] = verdict.decision(finding, **motif_figures(motif))
        return model


def learn(introns: Batch, most: int) -> Motif:
    introns = distinct_spliceosomal(introns)
    if len(introns) < FEWEST_INTRONS:
        raise InputError(f"a motif takes {FEWEST_INTRONS} distinct introns, not {len(introns)}.")
    rows = np.sort(np.random.default_rng(0).permutation(len(introns))[:most])
    return from_nothing(Ends(introns.take(rows), WIDTH, to_learn_from=True))


def _is_found(motif: Motif) -> bool:
    return bool(motif.evidence[1] >= _FOUND_Z)


def _sureness(motif: Motif) -> float:
    share = motif.evidence[0] / _FOUND if _is_found(motif) else 0
    return float(np.clip(share, _WITHOUT_A_MOTIF, 1))


def _finding(motif: Motif) -> str:
    if not _is_found(motif):
        return "no branchpoint motif was found in them, so all scores are low"
    faint = ", though so faint that scores are low" * (_sureness(motif) < 1)
    return f"the motif {motif.consensus} near {motif.usual_offset} was learnt from them{faint}"


def motif_figures(motif: Motif) -> dict[str, Any]:
    if not _is_found(motif):
        return {"motif": None}
    evidence = round(float(motif.evidence[0]), 2)
    return {"motif": motif.consensus, "usual_offset": motif.usual_offset, "evidence": evidence}
