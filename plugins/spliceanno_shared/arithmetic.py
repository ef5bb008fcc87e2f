"""Between probabilities and log-odds, and counting. SciPy has some, and takes long to load."""

import numpy as np


def logistic(values: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(values, -50, 50)))


def log_odds(probabilities: np.ndarray, floor: float = 1e-6) -> np.ndarray:
    return np.log((probabilities + floor) / (1 - probabilities + floor))


def shares(counts: np.ndarray) -> np.ndarray:
    """Along the last axis."""
    return counts / counts.sum(axis=-1, keepdims=True)


def counts_by_column(
    words: np.ndarray, kinds: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """By column and word, without the word `kinds` that stands for an unknown one."""
    cells = np.minimum(words, kinds) + (kinds + 1) * np.arange(words.shape[1])
    flat = None if weights is None else weights.ravel()
    counts = np.bincount(cells.ravel(), flat, (kinds + 1) * words.shape[1])
    return counts.reshape(-1, kinds + 1)[:, :kinds].astype(float)


def look_up(table: np.ndarray, words: np.ndarray) -> np.ndarray:
    """`table[column, word]` for each of the words, which are by row and column."""
    return table.ravel().take(words + np.arange(0, table.size, table.shape[1]))
