"""A score for each k-mer, by ridge regression on counts of them."""

from typing import Any

import numpy as np


def prefixes(k: int, weights: dict[int, float]) -> Any:
    """Spells each k-mer as its shorter prefixes, so that their effects fold into one table."""
    from scipy import sparse

    word = np.arange(4**k)
    return sparse.hstack(
        [
            sparse.csr_array((np.full(4**k, weight), (word, word >> 2 * (k - n))), (4**k + 1, 4**n))
            for n, weight in weights.items()
        ],
        "csr",
    )


def ridge(
    counts: Any, parts: Any, target: np.ndarray, strength: float, weights: np.ndarray | None = None
) -> np.ndarray:
    from sklearn.linear_model import Ridge

    return parts @ Ridge(strength, tol=1e-3).fit(counts @ parts, target, weights).coef_
