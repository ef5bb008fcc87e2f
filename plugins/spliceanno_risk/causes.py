"""The signal that an allele changes most, in words."""

from functools import partial

import numpy as np

from spliceanno_risk.signals import SITES, Shift, Signals

_CLEAR_GAIN, _CLEAR_BRANCH_LOSS = 0.05, 0.1
_CLEAR_FALL = 0.5
"""Of a site's logit."""
_LOST_BELOW = 0.1
_TRACT = range(-40, -3)


def causes(signals: Signals) -> np.ndarray:
    """The first of these that holds, as `branchpoint_lost_at_-25_from_0.91_to_0.02`."""
    branch, distance = signals.branch, signals.distance
    own = {site: signals.own[site].as_probability() for site in SITES}
    rival = {site: signals.rival[site].as_probability() for site in SITES}
    fall = {site: -signals.own[site].rise for site in SITES}
    is_core = {
        "acceptor": signals.has["acceptor"] & (np.abs(distance["acceptor"] + 1) <= 2),
        "donor": signals.has["donor"] & (distance["donor"] >= -3) & (distance["donor"] < 8),
    }
    donor_falls_more = fall["donor"] > fall["acceptor"]
    weaker = Shift._make(map(partial(np.where, donor_falls_more), own["donor"], own["acceptor"]))
    is_weakened = np.maximum(*fall.values()) >= _CLEAR_FALL
    in_tract = (distance["acceptor"] >= _TRACT.start) & (distance["acceptor"] < _TRACT.stop)
    is_hit = branch.hits_base | branch.hits_minus_2
    breaks_branch = (branch.own.rise <= -_CLEAR_BRANCH_LOSS) & (
        is_hit | (np.abs(distance["acceptor"] - branch.own.offset) <= 4)
    )
    is_gone = is_hit | (branch.own.after < _LOST_BELOW)
    gains = {site: rival[site].rise >= _CLEAR_GAIN for site in SITES}
    gains["acceptor"] &= rival["acceptor"].rise >= rival["donor"].rise

    cases = {f"{site}_lost": (signals.altered[site], own[site]) for site in SITES}
    cases |= {
        f"{site}_weakened": (is_core[site] & (fall[site] >= 2 * _CLEAR_FALL), own[site])
        for site in SITES
    }
    cases |= {
        "new_acceptor": (gains["acceptor"], rival["acceptor"]),
        "new_donor": (gains["donor"], rival["donor"]),
        "new_AG": (branch.new_ag & (fall["acceptor"] >= _CLEAR_FALL), own["acceptor"]),
        "branchpoint_lost": (breaks_branch & is_gone, branch.own),
        "branchpoint_weakened": (breaks_branch, branch.own),
        "tract_weakened": (in_tract & (fall["acceptor"] >= _CLEAR_FALL), own["acceptor"]),
        "exon_signal_weakened": (signals.in_exon & is_weakened, weaker),
        "intron_signal_weakened": (is_weakened, weaker),
    }
    words = np.full(len(signals.change), "no_signal_changed", object)
    is_told = np.zeros(len(words), bool)
    for name, (holds, shift) in cases.items():
        rows = np.flatnonzero(holds & ~is_told)
        # As in c. positions, the first base after a junction is +1.
        offset = shift.offset[rows] + (shift.offset[rows] >= 0)
        columns = (offset.tolist(), shift.before[rows].tolist(), shift.after[rows].tolist())
        words[rows] = [
            f"{name}_at_{at:+d}_from_{before:.3f}_to_{after:.3f}"
            for at, before, after in zip(*columns, strict=True)
        ]
        is_told |= holds
    return words
