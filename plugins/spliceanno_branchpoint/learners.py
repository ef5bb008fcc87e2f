"""PLS, CCA and LS-CCA, each from centred cross-products alone, so that all share one pass."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

COMPONENTS = 40
RIDGE = 0.01
_RANK_TOLERANCE = 1e-10


class Moments(NamedTuple):
    xx: np.ndarray
    xy: np.ndarray
    yy: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray, y: np.ndarray) -> "Moments":
        x, y = x - x.mean(axis=0), y - y.mean(axis=0)
        return cls(x.T @ x, x.T @ y, y.T @ y)

    def of_columns(self, columns: np.ndarray) -> "Moments":
        return Moments(self.xx[np.ix_(columns, columns)], self.xy[columns], self.yy)


def pls(moments: Moments, components: int = COMPONENTS) -> np.ndarray:
    """Partial least squares on standardised inputs, by Dayal and MacGregor's kernel algorithm."""
    spread = np.sqrt(np.diag(moments.xx))
    spread[spread == 0] = 1
    xx, xy = moments.xx / np.outer(spread, spread), moments.xy / spread[:, None]
    rotations, loadings = np.zeros((2, len(xx), min(components, len(xx))))
    weights = np.zeros_like(xy)
    for component in range(rotations.shape[1]):
        direction = np.linalg.svd(xy, full_matrices=False)[0][:, 0]
        rotation = direction - rotations @ (loadings.T @ direction)
        variance = rotation @ xx @ rotation
        if variance < _RANK_TOLERANCE:
            break
        response = rotation @ xy / variance
        rotations[:, component], loadings[:, component] = rotation, xx @ rotation / variance
        weights += np.outer(rotation, response)
        xy = xy - variance * np.outer(loadings[:, component], response)
    return weights / spread[:, None]


def cca(moments: Moments, components: int = COMPONENTS) -> np.ndarray:
    """The labels regressed on the leading canonical variates of the inputs."""
    whiten_x, whiten_y = _whitening(moments.xx), _whitening(moments.yy)
    variates = np.linalg.svd(whiten_x.T @ moments.xy @ whiten_y, full_matrices=False)[0]
    directions = whiten_x @ variates[:, :components]
    return directions @ (directions.T @ moments.xy)


def ls_cca(moments: Moments, ridge: float = RIDGE) -> np.ndarray:
    return np.linalg.solve(moments.xx + ridge * np.eye(len(moments.xx)), moments.xy)


def _whitening(products: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(products)
    kept = values > _RANK_TOLERANCE * values[-1]
    return vectors[:, kept] / np.sqrt(values[kept])


LEARNERS: dict[str, Callable[[Moments], np.ndarray]] = {"pls": pls, "cca": cca, "ls-cca": ls_cca}
