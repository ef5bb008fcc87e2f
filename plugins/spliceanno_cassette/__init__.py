"""Cassette exon predictors: a network over many features, and a published SVM over 16."""

from spliceanno import Feature, Predictor, hookimpl
from spliceanno_cassette import net, paper_features, plain_facts
from spliceanno_cassette.svm import CassetteSVM


@hookimpl
def spliceanno_features() -> list[type[Feature]]:
    return [*net.FEATURES, *paper_features.FEATURES, *plain_facts.FEATURES]


@hookimpl
def spliceanno_predictors() -> list[type[Predictor]]:
    return [net.CassetteNet, CassetteSVM]
