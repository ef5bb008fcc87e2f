"""Splice-site predictors: a human network, and a cheap model that any genome can teach."""

from spliceanno import Predictor, hookimpl
from spliceanno_sites.learnt import SpliceSiteAuto, SpliceSiteWords
from spliceanno_sites.net import SpliceSiteNet


@hookimpl
def spliceanno_predictors() -> list[type[Predictor]]:
    return [SpliceSiteAuto, SpliceSiteNet, SpliceSiteWords]
