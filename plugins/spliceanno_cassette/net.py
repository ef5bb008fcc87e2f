"""The default cassette model: the mean of several small scikit-learn perceptrons."""

import warnings
from collections.abc import Sequence

import numpy as np

from spliceanno import Batch, Examples
from spliceanno_cassette import coding, composition, paper_features, words
from spliceanno_cassette.base import MODELS, CassettePredictor
from spliceanno_shared.arithmetic import logistic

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
]
BORROWED = [paper_features.SpliceSitePWM, paper_features.HeterogeneityIndex]
HIDDEN = 32
INTERMEDIATE_WEIGHT = 0.6
_STEPS = 2500
_ROWS_PER_STEP = 200


class CassetteNet(CassettePredictor):
    """Small networks over coding potential, splice sites, composition and intron lengths."""

    name = "cassette-net"
    model_file = MODELS / "cassette-net.model"
    default = True
    training_options = ("intron_lengths", "networks", "penalty")
    feature_names: Sequence[str] = tuple(feature.name for feature in [*FEATURES, *BORROWED])

    def __init__(
        self, intron_lengths: bool = True, networks: int = 10, penalty: float = 1.0
    ) -> None:
        self.networks, self.penalty = networks, penalty
        if not intron_lengths:
            self.feature_names = [name for name in self.feature_names if name != "intron_lengths"]

    def fit(self, examples: Examples) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        x, skipping, weight, contig = self._rows(examples)
        # A graded exon stands once in each class, with the weight of its grade.
        x, labels = np.tile(self.learn_scale(x), (2, 1)), np.repeat([True, False], len(x))
        weight = np.append(weight * skipping, weight * (1 - skipping))
        # The classes weigh the same on each chromosome: how labels were sampled differs among them.
        contig = np.tile(contig, 2)
        cell = 2 * contig + labels
        weight *= np.bincount(contig)[contig] / 4 / np.maximum(np.bincount(cell, weight)[cell], 1)
        x, labels, weight = x[weight > 0], labels[weight > 0], weight[weight > 0]
        epochs = min(max(_STEPS * _ROWS_PER_STEP // len(x), 5), 200)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early is meant
            fitted = [
                MLPClassifier(
                    (HIDDEN,),
                    alpha=self.penalty,
                    max_iter=epochs,
                    learning_rate_init=0.002,
                    random_state=seed,
                ).fit(x, labels, sample_weight=weight)
                for seed in range(self.networks)
            ]
        self.hidden_ = np.hstack([network.coefs_[0] for network in fitted])
        self.hidden_bias_ = np.hstack([network.intercepts_[0] for network in fitted])
        self.output_ = np.hstack([network.coefs_[1][:, 0] for network in fitted]) / len(fitted)
        self.output_bias_ = np.mean([network.intercepts_[1] for network in fitted])

    def _rows(self, examples: Examples) -> list[np.ndarray]:
        """Inputs, degree of skipping, weight and chromosome number. `extra` adds graded exons."""
        batches = [examples.batch]
        rows = [(self.fit_features(examples), examples.labels, np.ones(len(examples)))]
        if (extra := examples.extra) is not None:
            extra = extra.take(~np.isnan(extra.column("inclusion")))
            batches.append(extra)
            graded = words.skipping_of(extra.column("inclusion"))
            rows.append(
                (self.feature_values(extra), graded, np.full(len(extra), INTERMEDIATE_WEIGHT))
            )
        names = [
            b.column("chrom") if "chrom" in b else np.full(len(b), "", object) for b in batches
        ]
        contig = np.unique(np.concatenate(names), return_inverse=True)[1]
        # Scaffolds with few labels are pooled.
        contig = np.where(np.bincount(contig)[contig] >= 100, contig + 1, 0)
        return [*map(np.concatenate, zip(*rows, strict=True)), contig]

    def predict(self, batch: Batch) -> np.ndarray:
        hidden = self.scaled(self.feature_values(batch)) @ self.hidden_
        hidden += self.hidden_bias_
        return logistic(np.maximum(hidden, 0, out=hidden) @ self.output_ + self.output_bias_)
