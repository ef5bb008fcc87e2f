"""What an allele near an exon does to splicing: its risk, and its cause in words."""

from spliceanno import Predictor, hookimpl
from spliceanno_risk.changes import SpliceChanges
from spliceanno_risk.risk import SpliceRisk


@hookimpl
def spliceanno_predictors() -> list[type[Predictor]]:
    return [SpliceRisk, SpliceChanges]
