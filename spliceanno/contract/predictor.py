"""The base class of predictor plugins."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from spliceanno.contract.bases import N
from spliceanno.contract.batch import Batch
from spliceanno.contract.examples import Examples
from spliceanno.contract.feature import Feature
from spliceanno.contract.plugin import Plugin

CROSS_FIT_FOLDS = 10
MOST_UNKNOWN = 0.1


class Predictor(Plugin):
    """Turns a batch into probabilities: one per element, or one per offset from an acceptor."""

    kind = "predictor"
    track: str
    offsets: range | None = None
    """The intronic positions that a per-position predictor scores; -1 is the last base."""
    context: range | None = None
    """The bases around the acceptor that those scores depend on, if more than `offsets`."""
    feature_names: Sequence[str] = ()
    classes: tuple[str, str] | None = None
    """The calls below, and at or above, the threshold."""
    calls_need_cds: ClassVar[bool] = False
    so_type: ClassVar[str] = ""
    model_file: ClassVar[Path | None] = None
    default: ClassVar[bool] = False
    threshold: float = 0.5

    features: Sequence[Feature] = ()
    """Made from `feature_names` by the engine, then any that the user added."""
    threads: int = 1
    """How many cores `fit` may use."""
    about: dict[str, Any]
    """Species, training data and figures, as stored in the model file."""

    def fit(self, examples: Examples) -> None:
        """Learn into attributes whose names end in `_`; call `fit_features` to get the inputs."""

    def predict(self, batch: Batch) -> np.ndarray:
        """Probabilities of shape `(len(batch),)`, or `(len(batch), len(offsets))`."""
        raise NotImplementedError("a predictor must define predict(batch)")

    def unscorable(self, batch: Batch) -> dict[str, np.ndarray]:
        """Reasons not to score, each with its mask. By default: over a tenth of the bases are N."""
        if self.offsets is not None:
            window = batch.window("acceptor", self.reach.start, self.reach.stop, clip=True)
            unknown, known = (window == N).sum(axis=1), (window < N).sum(axis=1)
            return {"unknown_bases": unknown > MOST_UNKNOWN * (unknown + known)}
        if batch.element == "exon":
            codes, offsets = batch.sequences()
            unknown = np.diff(np.searchsorted(np.flatnonzero(codes == N), offsets))
            return {"unknown_bases": unknown > MOST_UNKNOWN * batch.length}
        return {}

    @property
    def reach(self) -> range:
        return self.context or self.offsets or range(0)

    @classmethod
    def learns(cls) -> bool:
        return cls.fit is not Predictor.fit

    def feature_values(self, batch: Batch) -> np.ndarray:
        """The columns of all features, side by side."""
        return np.hstack([batch.values(feature) for feature in self.features], dtype=np.float64)

    def fit_features(self, examples: Examples) -> np.ndarray:
        """Fit every feature, and return the columns to train on."""
        blocks = []
        fold = np.arange(len(examples)) % CROSS_FIT_FOLDS
        for feature in self.features:
            block = np.empty((len(examples), len(feature.columns)))
            for held_out in np.unique(fold) if feature.cross_fit else ():
                feature.checked_fit(examples.take(fold != held_out))
                block[fold == held_out] = examples.batch.take(fold == held_out).values(feature)
            feature.checked_fit(examples)
            blocks.append(block if feature.cross_fit else examples.batch.values(feature))
        return np.hstack(blocks, dtype=np.float64)

    def digest(self) -> str:
        parts = [super().digest(), *(feature.digest() for feature in self.features)]
        return hashlib.sha256("".join(parts).encode()).hexdigest()

    def checked_predict(self, batch: Batch) -> np.ndarray:
        shape = (len(batch),) if self.offsets is None else (len(batch), len(self.offsets))
        with self.blamed():
            scores = self.checked(self.predict(batch), shape)
        if scores.size and (scores.min() < 0 or scores.max() > 1):
            raise self.broke("it returned scores outside 0 to 1; they must be probabilities")
        return scores

    def save(self, path: str | Path) -> None:
        """Write a model file."""
        from spliceanno.contract.model_file import write_model

        write_model(self, Path(path))
