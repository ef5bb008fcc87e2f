"""The default cassette model: the mean of several small scikit-learn perceptrons."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np

import spliceanno
from spliceanno import Batch, Column, Examples, InputError
from spliceanno_cassette import coding, composition, paper_features, sites, words
from spliceanno_cassette.base import MODELS, CassettePredictor
from spliceanno_cassette.reasons import reasons
from spliceanno_shared.arithmetic import logistic
from spliceanno_shared.perceptrons import Lessons, Perceptrons

FEATURES = [
    composition.ExonSize,
    composition.IntronLengths,
    composition.ExonComposition,
    composition.FlankComposition,
    composition.ExclusionZone,
    coding.OpenFrames,
    coding.CodingPotential,
    words.SpliceSiteStrength,
    words.WordScores,
    words.FlankWords,
    coding.InCodingSequence,
    sites.SiteNetwork,
]
BORROWED = [paper_features.SpliceSitePWM, paper_features.HeterogeneityIndex]
HIDDEN = 16
INTERMEDIATE_WEIGHT = 0.6
STARTS = ("auto", "bundled", "afresh")
ENOUGH_TO_START_AFRESH = 2000
"""Of the rarer class."""
_STEPS = 3000
_ADJUSTMENTS = (1e-4, 1e-3, 3e-3, 1e-2, 3e-2)
"""scikit-learn's C: how far the inputs' own weights may stray from the bundled model's."""
_FREE = 30
"""So scaled, the bundled model's logit is hardly penalised."""

log = logging.getLogger("spliceanno")


class CassetteNet(CassettePredictor, Perceptrons):
    """Small networks over splice sites, coding potential, composition and intron lengths."""

    name = "cassette-net"
    model_file = MODELS / "cassette-net.model"
    default = True
    columns = (Column("reasons", str, "Up to three things that raise the score most"),)
    training_options = ("intron_lengths", "networks", "penalty", "start", "calibrate_on")
    feature_names: Sequence[str] = tuple(feature.name for feature in [*FEATURES, *BORROWED])

    def __init__(
        self,
        intron_lengths: bool = True,
        networks: int = 5,
        penalty: float = 1.0,
        start: str = "auto",
        calibrate_on: str | None = None,
    ) -> None:
        if start not in STARTS or networks < 1:
            raise ValueError(f"start must be one of {', '.join(STARTS)}, and networks 1 or more")
        self.networks, self.penalty, self.start = networks, penalty, start
        self.calibrate_on = calibrate_on
        if not intron_lengths:
            self.feature_names = [name for name in self.feature_names if name != "intron_lengths"]

    def fit(self, examples: Examples) -> None:
        rarer = min(examples.labels.sum(), (~examples.labels).sum())
        has_its_inputs = self.feature_names is CassetteNet.feature_names and all(
            f"{side}_intron_length" in examples.batch for side in ("upstream", "downstream")
        )
        adjusts = self.start == "auto" and rarer < ENOUGH_TO_START_AFRESH and has_its_inputs
        if adjusts or self.start == "bundled":
            log.info("adjusting the bundled model, with %d exons of the rarer class", rarer)
            self._adjust(examples)
        else:
            self._learn_afresh(examples)
        self.has_real_shares_ = True

    def _learn_afresh(self, examples: Examples) -> None:
        lessons = self._lessons(examples, self.fit_features(examples))
        lessons = lessons._replace(inputs=self.learn_scale(lessons.inputs))
        fold = np.arange(len(lessons.grades)) % max(self.networks, 2)
        logits = self.learn_networks(lessons, fold, HIDDEN, self.penalty, _STEPS)
        rows = np.arange(len(examples))
        if self.calibrate_on:
            rows = rows[examples.batch.column("chrom") == self.calibrate_on]
        if not len(rows):
            raise InputError(f"no training row lies on {self.calibrate_on}, to calibrate on.")
        self.calibrate(logits[rows], lessons.grades[rows], lessons.weights[rows])

    def _adjust(self, examples: Examples) -> None:
        """The bundled model, rescaled, plus a penalised linear term. Added features join that."""
        bundled: Any = spliceanno.load_model(self.name)
        self.features = [f for f in self.features if f.name not in bundled.feature_names]
        added = self.fit_features(examples) if self.features else np.empty((len(examples), 0))
        self.features = [*bundled.features, *self.features]
        inputs = np.hstack([bundled.feature_values(examples.batch), added])
        lessons = self._lessons(examples, inputs)
        self.mean_ = np.append(bundled.mean_, added.mean(axis=0))
        self.spread_ = np.append(bundled.spread_, np.maximum(added.std(axis=0), 1e-12))
        self.hidden_ = np.pad(bundled.hidden_, ((0, added.shape[1]), (0, 0)))
        self.hidden_bias_ = bundled.hidden_bias_
        self.output_, self.output_bias_ = bundled.output_, bundled.output_bias_

        scaled = self.scaled(lessons.inputs)
        with_logit = np.column_stack([_FREE * self.logits(scaled), scaled])
        line = _best_line(lessons._replace(inputs=with_logit))
        self.rescale(_FREE * line.coef_[0, 0], line.intercept_[0])
        self.add_linear_term(line.coef_[0, 1:])
        self.about["adjusted_from"] = self.name

    def _lessons(self, examples: Examples, inputs: np.ndarray) -> Lessons:
        """`extra` adds exons that are graded by their inclusion."""
        rows = [(inputs, examples.grades, examples.weights / examples.weights.mean())]
        if (extra := examples.extra) is not None:
            extra = extra.take(~np.isnan(extra.column("inclusion")))
            graded = words.skipping_of(extra.column("inclusion"))
            weights = np.full(len(extra), INTERMEDIATE_WEIGHT)
            rows.append((self.feature_values(extra), graded, weights))
        return Lessons(*map(np.concatenate, zip(*rows, strict=True)))

    def predict(self, batch: Batch) -> np.ndarray:
        return logistic(self.logits_from(self._first_layer(batch)[1]))

    def describe(self, batch: Batch, offsets: np.ndarray | None) -> dict[str, Any]:
        names = [column for feature in self.features for column in feature.columns]
        scaled, moved = self._first_layer(batch)
        return {"reasons": reasons(names, scaled, self.parts_of_logits(scaled, moved))}

    def _first_layer(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Scores and reasons share it. The weights in the key tell one fit from the next."""
        return batch.cached(_first_layer, self, self.output_.tobytes())


def _first_layer(batch: Batch, model: CassetteNet, weights: bytes) -> tuple[np.ndarray, np.ndarray]:
    scaled = model.scaled(model.feature_values(batch))
    return scaled, scaled @ model.hidden_


def _best_line(lessons: Lessons) -> Any:
    """Logistic regression with the penalty that three folds favour."""
    from sklearn.linear_model import LogisticRegression

    def fitted(strength: float, rows: np.ndarray) -> Any:
        return lessons.take(rows).fit(LogisticRegression(C=strength, solver="newton-cholesky"))

    def loss(strength: float) -> float:
        logits = np.empty(len(fold))
        for held_out in range(3):
            line = fitted(strength, fold != held_out)
            logits[fold == held_out] = line.decision_function(lessons.inputs[fold == held_out])
        return float(lessons.weights @ (np.logaddexp(0, logits) - lessons.grades * logits))

    # In the order of the grades, so that every fold has both classes.
    fold = np.argsort(np.argsort(lessons.grades, kind="stable")) % 3
    return fitted(min(_ADJUSTMENTS, key=loss), fold >= 0)
