"""Branchpoint predictors: a human network, learnt motifs, and two published ensembles."""

from spliceanno import Feature, Predictor, hookimpl
from spliceanno_branchpoint.ensembles import GAEM, LREM, BasePredictor
from spliceanno_branchpoint.learnt import BranchpointAuto, BranchpointBlend, BranchpointMotif
from spliceanno_branchpoint.minor import IntronType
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
    learnt = [BranchpointAuto, BranchpointMotif, BranchpointBlend]
    return [*learnt, BranchpointNet, LREM, GAEM, BasePredictor, IntronType]
