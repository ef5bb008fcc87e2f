"""The base class of predictor plugins."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from spliceanno.contract.batch import Batch
from spliceanno.contract.columns import is_text
from spliceanno.contract.comparison import Comparison
from spliceanno.contract.examples import Examples
from spliceanno.contract.feature import Feature
from spliceanno.contract.look import Look
from spliceanno.contract.plugin import Plugin, blamed, learns
from spliceanno.contract.sample import Sample
from spliceanno.contract.scoring import scores_of
from spliceanno.contract.shapes import shape_of
from spliceanno.errors import UsageError

CROSS_FIT_FOLDS = 10


class Predictor(Plugin):
    """Turns a batch into scores: one per element, per position, or per allele."""

    track: str | None
    """The name of its files. With None, its `columns` join the tracks of its elements."""
    offsets: range | None = None
    """The positions that a per-position predictor scores; -1 is the last before the junction."""
    anchor: str = "acceptor"
    """What `offsets` count from: `acceptor` or `donor`."""
    scores_per: str = "element"
    """Without `offsets`: `element`, `base` (every base of it), or `allele`."""
    context: range | None = None
    """The bases that its scores depend on, where the windows that it reads do not tell."""
    score_range: tuple[float, float] | None = None
    """For a score that is no probability: the range to shade it over."""
    score_description: str = ""
    columns: Sequence[str] = ()
    """Further columns of its track."""
    shows: Sequence[str] = ()
    """Features, and predictors without a track, whose columns come with its track."""
    feature_names: Sequence[str] = ()
    classes: tuple[str, str] | None = None
    """The calls below, and at or above, the threshold."""
    gives_calls: bool = True
    calls_need_cds: ClassVar[bool] = False
    learns_from: ClassVar[str] = "labels"
    """Or `intron` or `exon`, if such elements are all that `fit` needs."""
    so_type: ClassVar[str] = ""
    look: ClassVar[type[Look] | None] = None
    comparison: ClassVar[type[Comparison] | None] = None
    model_file: ClassVar[Path | None] = None
    default: ClassVar[bool] = False
    threshold: float = 0.5

    features: Sequence[Feature] = ()
    """Made from `feature_names` by the engine, then any that the user added."""
    threads: int = 1
    """How many cores `fit` may use."""

    @cached_property
    def about(self) -> dict[str, Any]:
        """Species, training data and figures, as stored in the model file."""
        return {}

    def fit(self, examples: Examples) -> None:
        """Learn into attributes whose names end in `_`; call `fit_features` to get the inputs."""

    def adapt(self, sample: Sample) -> "Predictor":
        """Once per run: learn from the genome, or choose another model. Return what is to run."""
        return self

    def predict(self, batch: Batch) -> Any:
        """The scores; or a dict of `score` and more arrays, for `columns` or other plugins."""
        raise NotImplementedError("a predictor must define predict(batch)")

    def scores(self, batch: Batch, column: str = "score") -> np.ndarray:
        """What `predict` gave, with NaN for what is unscorable. Each is computed once per run."""
        return scores_of(self, batch, [column]).values[column]

    def describe(self, batch: Batch, offsets: np.ndarray | None) -> dict[str, Any]:
        """The values of `columns` for rows of the track: these elements, at these offsets."""
        values = scores_of(self, batch).values
        return {name: shape_of(self).at(values[name], batch, offsets) for name in self.columns}

    def unscorable(self, batch: Batch) -> dict[str, np.ndarray]:
        """Reasons not to score, each with its mask. By default: over a tenth of the bases are N."""
        return shape_of(self).unknown_bases(batch)

    def feature_values(self, batch: Batch) -> np.ndarray:
        """The columns of all features, side by side."""
        return np.hstack([_inputs(feature, batch) for feature in self.features], dtype=np.float64)

    def fit_features(self, examples: Examples) -> np.ndarray:
        """Fit every feature, and return the columns to train on."""
        fold = np.arange(len(examples)) % CROSS_FIT_FOLDS
        blocks = []
        for feature in self.features:
            block = np.empty((len(examples), len(feature.columns)))
            for held_out in np.unique(fold) if feature.cross_fit else ():
                _fit(feature, examples.take(fold != held_out))
                block[fold == held_out] = _inputs(feature, examples.batch.take(fold == held_out))
            _fit(feature, examples)
            blocks.append(block if feature.cross_fit else _inputs(feature, examples.batch))
        return np.hstack(blocks, dtype=np.float64)

    def save(self, path: str | Path) -> None:
        """Write a model file."""
        from spliceanno.contract.model_file import write_model

        write_model(self, Path(path))


def _fit(feature: Feature, examples: Examples) -> None:
    if learns(type(feature)):
        with blamed(feature):
            feature.fit(examples)


def _inputs(feature: Feature, batch: Batch) -> np.ndarray:
    if any(map(is_text, feature.columns)):
        raise UsageError(f"feature {feature.name!r} gives text, which no model can take as input.")
    parts = [part.values(feature) for part in batch.parts()]
    return parts[0] if len(parts) == 1 else np.concatenate(parts)
