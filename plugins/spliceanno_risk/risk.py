"""`SPLICE_RISK`: small networks over what an allele does to the signals of the human models."""

from pathlib import Path
from typing import Any

import numpy as np

from spliceanno import Batch, Examples, InputError, N, Predictor, Sample
from spliceanno_cassette.base import FLANK
from spliceanno_risk.changes import AllelePredictor, Risks, SpliceChanges
from spliceanno_risk.effects import ExonWords, falls
from spliceanno_risk.inputs import inputs_of
from spliceanno_risk.signals import Signals
from spliceanno_shared.arithmetic import logistic
from spliceanno_shared.likeness import verdict_on
from spliceanno_shared.perceptrons import Lessons, Perceptrons

_FOLDS, _UNITS, _PENALTY, _STEPS = 5, 24, 0.5, 2000
_FLANK_ENDS = {"acceptor": -FLANK, "donor": FLANK - 1}
_MISSED = 0.05
"""The share of disruptive calibration rows below the threshold, which is rounded down."""
_LEAST_IF_ALTERED = 0.8
"""An allele that alters a site's two bases may be any deletion, unlike all that were trained on."""


class SpliceRisk(AllelePredictor, Perceptrons):
    """The probability that an allele in an exon, or within 250 nt of one, disrupts splicing."""

    name = "splice-risk"
    needs = ("splice-site-net", "branchpoint-net", "cassette-net")
    comparison = Risks
    score_description = Risks.columns[0].description
    model_file = Path(__file__).parent / "models" / "splice-risk.model"
    default = True
    training_options = ("calibrate_on",)

    def __init__(self, calibrate_on: str | None = None) -> None:
        self.calibrate_on = calibrate_on

    def adapt(self, sample: Sample) -> Predictor:
        if str(self.about.get("species")).lower() != "human":
            return self
        if (verdict := verdict_on(sample)).is_human:
            return self
        changes = sample.model(SpliceChanges.name)
        changes.about["decision"] = verdict.decision(
            "there is no SPLICE_RISK, and SPLICE_CHANGE gives the change under the learnt models"
        )
        return changes

    def fit(self, examples: Examples) -> None:
        change: Any = examples.batch
        fold, parts = _folds_by_gene(change), list(map(self.signals, change.parts()))
        words = ExonWords._make(map(np.concatenate, zip(*map(ExonWords.of, parts), strict=True)))
        fall = falls(examples)
        target = examples.grades.astype(float) if np.isnan(fall).all() else fall
        self.words_, by_words = words.table(target, examples.weights), np.empty(len(examples))
        for held_out in np.unique(fold):
            table = words.table(np.where(fold == held_out, np.nan, target), examples.weights)
            by_words[fold == held_out] = words.take(fold == held_out).effect(table)

        effects = np.split(by_words, np.cumsum([len(part.change) for part in parts])[:-1])
        inputs = self.learn_scale(np.concatenate(list(map(self._inputs, parts, effects))))
        weights = examples.weights / examples.weights.mean()
        grades = np.where(np.isnan(fall), examples.grades, (examples.grades + fall.clip(0)) / 2)
        lessons = Lessons(inputs, grades, weights)
        logits = self.learn_networks(lessons, fold, _UNITS, _PENALTY, _STEPS)
        rows = self._rows_to_calibrate_on(change)
        slope, shift = self.calibrate(
            logits[rows], examples.grades[rows], weights[rows] / weights[rows].mean()
        )
        held_out_risks = logistic(slope * logits[rows & examples.labels] + shift)
        self.threshold = max(np.floor(20 * np.quantile(held_out_risks, _MISSED)), 1) / 20

    def predict(self, change: Any) -> np.ndarray:
        signals = self.signals(change)
        inputs = self._inputs(signals, ExonWords.of(signals).effect(self.words_))
        least = _LEAST_IF_ALTERED * np.logical_or(*signals.altered.values())
        return least + (1 - least) * logistic(self.logits(self.scaled(inputs)))

    def _inputs(self, signals: Signals, by_words: np.ndarray) -> np.ndarray:
        skipping = np.full(len(by_words), np.nan)
        exons = signals.change.before
        # An assay's table may hold less of the flanks than the cassette model reads.
        far_ends = (
            exons.window(site, at, at + 1, lenient=True) for site, at in _FLANK_ENDS.items()
        )
        is_read = np.logical_and(*signals.has.values()) & (np.hstack([*far_ends]) != N).all(axis=1)
        skipping[is_read] = self.needed_scores("cassette-net", exons.take(is_read))
        return inputs_of(signals, skipping, by_words)

    def _rows_to_calibrate_on(self, change: Batch) -> np.ndarray:
        if self.calibrate_on is None:
            return np.ones(len(change), bool)
        if not (rows := change.column("study") == self.calibrate_on).any():
            raise InputError(f"no training row has the study {self.calibrate_on!r}.")
        return rows


def _folds_by_gene(change: Batch) -> np.ndarray:
    """By row, if the table names too few genes."""
    genes = change.column("gene") if "gene" in change else np.zeros(len(change))
    names, gene = np.unique(genes, return_inverse=True)
    return (gene if len(names) >= 2 * _FOLDS else np.arange(len(change))) % _FOLDS
