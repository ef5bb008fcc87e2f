"""A scikit-learn forest on top of the branchpoint scores: spliceanno train forest LABELS ..."""

from typing import Any

import numpy as np

from spliceanno import Batch, Column, EstimatorPredictor, Feature, Predictor, hookimpl


class BranchpointSummary(Feature):
    """The branchpoint scores of the intron before an exon."""

    name = "branchpoint_summary"
    element = "exon"
    needs = ("branchpoints",)
    columns = (
        Column("best_branchpoint", float, "The highest probability in the upstream intron"),
        Column("expected_branchpoints", float, "The sum of the probabilities there"),
    )

    def transform(self, batch: Batch) -> np.ndarray:
        scores = np.nan_to_num(self.needed_scores("branchpoints", batch.upstream))
        return np.column_stack([scores.max(axis=1), scores.sum(axis=1)])


class Forest(EstimatorPredictor):
    """A random forest that tells cassette exons by their branchpoints, size and frames."""

    name = "forest"
    element = "exon"
    track = "forest"
    classes = ("constitutive", "cassette")
    feature_names = ("branchpoint_summary", "exon_size", "open_frames")

    def estimator(self) -> Any:
        from sklearn.ensemble import RandomForestClassifier

        return RandomForestClassifier(min_samples_leaf=3, random_state=0)


@hookimpl
def spliceanno_features() -> list[type[Feature]]:
    return [BranchpointSummary]


@hookimpl
def spliceanno_predictors() -> list[type[Predictor]]:
    return [Forest]
