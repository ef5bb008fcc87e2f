"""Whether an allele hits a branchpoint's key bases, or puts an AG after it."""

import numpy as np

from spliceanno import A, Batch, Change, G


def what_was_hit(change: Change, branch: np.ndarray, first: int) -> dict[str, np.ndarray]:
    """`branch` is the offset of the reference's best site, and `first` the first offset to look at.

    With `...TCTGAC...` becoming `...TCGAC...`, the branch A is not hit, and the T two before it is.
    """
    start, stop, growth = change.stretch("acceptor")
    growth = np.where(stop <= 0, growth, 0) * (start < 0)
    before, after = (_tail(batch, first) for batch in (change.before, change.after))
    rows = np.arange(len(change))

    def is_hit(offset: np.ndarray) -> np.ndarray:
        is_deleted = offset >= stop + np.minimum(growth, 0)
        in_its_place = after[rows, np.clip(offset - growth, first, -1) - first]
        return (
            (start <= offset)
            & (offset < stop)
            & (is_deleted | (in_its_place != before[rows, offset - first]))
        )

    has_moved = (growth != 0) & (branch < stop)
    is_spaced_out = (growth != 0) & (branch - 2 < stop) & ~has_moved
    branch_after = np.where(has_moved, np.minimum(branch - growth, stop - 1), branch)
    return {
        "hits_branch_base": is_hit(branch),
        "hits_minus_2": is_hit(branch - 2) | is_spaced_out,
        "new_ag": _count_ag(after, branch_after - first) > _count_ag(before, branch - first),
    }


def _tail(batch: Batch, first: int) -> np.ndarray:
    return batch.window("acceptor", first, 0, lenient=True)


def _count_ag(codes: np.ndarray, branch: np.ndarray) -> np.ndarray:
    """After the branch base's column, and before the splice site's own."""
    is_ag = (codes[:, :-3] == A) & (codes[:, 1:-2] == G)
    return (is_ag & (np.arange(is_ag.shape[1]) > branch[:, None])).sum(axis=1)
