"""Branchpoint predictors: a neural network, and the ensembles of Zhang et al. 2017."""

from spliceanno import Feature, Predictor, hookimpl
from spliceanno_branchpoint.ensembles import GAEM, LREM, BasePredictor
from spliceanno_branchpoint.net import BranchpointNet
from spliceanno_branchpoint.profiles import (
    DinucleotideProfile,
    MarkovProfile,
    PWMProfile,
    SparseProfile,
)
from spliceanno_branchpoint.tract import TractProfile


@hookimpl
def spliceanno_features() -> list[type[Feature]]:
    return [SparseProfile, DinucleotideProfile, PWMProfile, MarkovProfile, TractProfile]


@hookimpl
def spliceanno_predictors() -> list[type[Predictor]]:
    return [BranchpointNet, LREM, GAEM, BasePredictor]
