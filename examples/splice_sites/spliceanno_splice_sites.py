"""A predictor with a track of its own: -p donor-strength"""

import numpy as np

from spliceanno import A, Batch, C, G, Predictor, T, hookimpl

CONSENSUS = np.array([C, A, G, G, T, A, A, G, T])
"""The donor site that pairs fully with U1 snRNA, from -3 to +6."""


class DonorStrength(Predictor):
    """The share of a donor site's nine bases that pair with U1 snRNA."""

    name = "donor-strength"
    element = "intron"
    track = "donors"
    classes = ("weak", "strong")

    def __init__(self, strong_from: int = 7) -> None:
        self.threshold = (strong_from - 0.5) / len(CONSENSUS)

    def predict(self, batch: Batch) -> np.ndarray:
        return (batch.window("donor", -3, 6) == CONSENSUS).mean(axis=1)


@hookimpl
def spliceanno_predictors() -> list[type[Predictor]]:
    return [DonorStrength]
