"""An allele's signals as the inputs of a network."""

import numpy as np

from spliceanno import A, C, G, T
from spliceanno_risk.signals import SITES, Shift, Signals
from spliceanno_shared.arithmetic import log_odds, logistic

_ZONES = {"acceptor": (-70, -44, -17, -6, -2, 0, 3), "donor": (-20, -3, 0, 2, 6, 20)}


def inputs_of(signals: Signals, skipping: np.ndarray, by_words: np.ndarray) -> np.ndarray:
    """`skipping` is the reference exon's cassette score, and `by_words` the effect of its words."""
    own, rival, branch = signals.own, signals.rival, signals.branch
    columns = [log_odds(np.nan_to_num(skipping, nan=0.1), 1e-3), by_words, np.abs(by_words)]
    for site in SITES:
        columns += _of_own_site(own[site]) + _of_rival(rival[site], own[site])
        columns += [signals.altered[site]]
        zone = np.digitize(signals.distance[site], _ZONES[site])
        columns += [signals.has[site] & (zone == n + 1) for n in range(len(_ZONES[site]) - 1)]
    columns += [np.arcsinh(own["acceptor"].rise + own["donor"].rise)]
    columns += [np.minimum(own["acceptor"].after, own["donor"].after)]
    columns += [branch.best.before, branch.best.rise, branch.own.rise, branch.lost]
    columns += [log_odds(branch.best.after, 0.02) - log_odds(branch.best.before, 0.02)]
    columns += [np.arcsinh(log_odds(branch.own.after, 1e-4) - log_odds(branch.own.before, 1e-4))]
    columns += [branch.hits_base, branch.hits_minus_2, branch.new_ag]
    columns += [signals.in_exon, np.log1p(np.abs(signals.offset + 0.5)), _purines_made(signals)]
    return np.column_stack(columns).astype(float)


def _of_own_site(logits: Shift) -> list[np.ndarray]:
    before, after = (np.clip(values, -8, 12) for values in logits[:2])
    softly = logistic(after / 2 - 1) - logistic(before / 2 - 1)
    return [before, after, np.arcsinh(2 * (after - before)), logits.as_probability().rise, softly]


def _of_rival(logits: Shift, own: Shift) -> list[np.ndarray]:
    gain = np.logaddexp(logits.after, -6) - np.logaddexp(logits.before, -6)
    gain = np.maximum(gain, 0)
    lead = logistic((logits.after - own.after) / 2) - logistic((logits.before - own.before) / 2)
    lead *= np.minimum(gain, 1)
    rise = np.maximum(logits.as_probability().rise, 0)
    return [np.arcsinh(gain), np.sqrt(rise), lead, logistic(logits.after / 2) * np.minimum(gain, 1)]


def _purines_made(signals: Signals) -> np.ndarray:
    """1 where a base of the tract turns from C or T to A or G, and -1 the other way."""
    before, after = (codes[:, 0] for codes in signals.bases(0, 1))
    in_tract = (signals.distance["acceptor"] >= -20) & (signals.distance["acceptor"] < -2)
    made = np.isin(before, (C, T)) & np.isin(after, (A, G))
    lost = np.isin(before, (A, G)) & np.isin(after, (C, T))
    return in_tract * (made.astype(int) - lost)
