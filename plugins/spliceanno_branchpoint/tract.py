"""The polypyrimidine tract after each position, as defined by Corvelo et al. 2010."""

import numpy as np

from spliceanno import Batch, C, Column, G, T
from spliceanno_branchpoint.profiles import Profile, tail

SITES = range(-55, -10)
_REGION = slice(1, 51)
"""Offsets -54 to -5. Its column i is the first base after `SITES[i]`."""
_WIDTH = 50
_PARTS = {
    "content": "the share of C and T",
    "distance": "nt to the nearest tract",
    "score": "that tract's points, 3 for T, 2 for C and -2 for a purine",
}


class TractProfile(Profile):
    """After each position: pyrimidine content, and the nearest tract's distance and score."""

    name = "ppt_profile"
    columns = tuple(
        Column(f"ppt{site}_{part}", float, f"After offset {site}: {meaning}")
        for site in SITES
        for part, meaning in _PARTS.items()
    )

    def transform(self, batch: Batch) -> np.ndarray:
        # Positions run down the rows, so that each step below is one pass over the batch.
        codes = np.ascontiguousarray(tail(batch)[:, _REGION].T)
        pyrimidine = (codes == C) | (codes == T)
        start, stop = _first_tracts(codes, pyrimidine)
        here = np.arange(len(SITES))[:, None]
        start, stop, length = start[: len(SITES)], stop[: len(SITES)], _WIDTH - here
        pyrimidines = _running_sum(pyrimidine)
        points = _running_sum(np.select([codes == T, codes == C], [3, 2], -2))
        parts = (
            (pyrimidines[-1] - pyrimidines[: len(SITES)]) / length,
            np.where(stop > start, start - here + 1, length),
            _at(points, stop) - _at(points, start),
        )
        return np.stack(parts, axis=1, dtype=np.float32).reshape(len(self.columns), len(batch)).T


def _first_tracts(codes: np.ndarray, pyrimidine: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Start and stop of the first tract in the region that begins at each position.

    Where the region begins affects only whether its first purine run is bridged.
    """
    position = np.arange(_WIDTH + 1, dtype=np.int8)[:, None]
    run_end, next_pyrimidine = _next(~pyrimidine), _next(pyrimidine)
    gap_end = _at(next_pyrimidine, run_end)
    left, gap, right = run_end - position, gap_end - run_end, _at(run_end, gap_end) - gap_end
    padded = np.pad(codes, ((3, 4), (0, 0)), constant_values=255)
    t, g = ([padded[at : at + _WIDTH + 1] == base for at in range(7)] for base in (T, G))
    first_g = t[2] & g[3] & t[4] & g[5] & t[6]
    second_g = t[0] & g[1] & t[2] & g[3] & t[4]
    by_length = (
        (gap > 0) & (gap <= 2) & (np.minimum(left, right) >= gap) & (left + right >= 4 * gap)
    )
    bridged_first = by_length | _at(first_g, run_end)
    bridged_later = bridged_first | _at(second_g, run_end)

    thymines = _running_sum(codes == T)
    stop_later = np.full_like(run_end, _WIDTH)
    for at in reversed(range(_WIDTH)):
        stop_later[at] = np.where(bridged_later[at], _at(stop_later, gap_end[at]), run_end[at])
    stop_first = np.where(bridged_first, _at(stop_later, gap_end), run_end)

    def is_tract(stop: np.ndarray) -> np.ndarray:
        return (left > 0) & ((stop - position >= 9) | (_at(thymines, stop) - thymines >= 5))

    later = _at(_next(is_tract(stop_later)[:-1]), stop_first)
    start = np.where(is_tract(stop_first), position, later)
    stop = np.where(is_tract(stop_first), stop_first, _at(stop_later, later))
    return _at(start, next_pyrimidine), _at(stop, next_pyrimidine)


def _next(flags: np.ndarray) -> np.ndarray:
    """The first flagged position at or after each one; the region's end where there is none."""
    found = np.full((_WIDTH + 1, flags.shape[1]), _WIDTH, np.int8)
    for at in reversed(range(_WIDTH)):
        found[at] = np.where(flags[at], np.int8(at), found[at + 1])
    return found


def _running_sum(values: np.ndarray) -> np.ndarray:
    return np.pad(values, ((1, 0), (0, 0))).cumsum(axis=0, dtype=np.int16)


def _at(table: np.ndarray, position: np.ndarray) -> np.ndarray:
    count = table.shape[1]
    return table.ravel().take(position.astype(np.intp) * count + np.arange(count))
