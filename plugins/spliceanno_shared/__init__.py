"""What the bundled plugins share: the test of whether a genome is like human, and networks."""

from spliceanno import Predictor, hookimpl
from spliceanno_shared.likeness import HumanLikeness


@hookimpl
def spliceanno_predictors() -> list[type[Predictor]]:
    return [HumanLikeness]
