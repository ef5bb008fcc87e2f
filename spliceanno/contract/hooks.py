"""The hooks through which a plugin hands over its classes."""

import pluggy

from spliceanno.contract.feature import Feature
from spliceanno.contract.predictor import Predictor

hookspec = pluggy.HookspecMarker("spliceanno")
hookimpl = pluggy.HookimplMarker("spliceanno")


@hookspec
def spliceanno_features() -> list[type[Feature]]:
    """Return this plugin's feature classes."""
    return []


@hookspec
def spliceanno_predictors() -> list[type[Predictor]]:
    """Return this plugin's predictor classes."""
    return []
