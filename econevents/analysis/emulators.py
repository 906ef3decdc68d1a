"""A fast stand-in for a model's mean outputs: Gaussian processes on their principal components."""

import warnings

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

Floats = NDArray[np.float64]

_NOISES = np.logspace(-9, 2, 23)
_MOST_TUNED = 120
_MOST_LEADING = 8


class Emulator:
    """Learns `outputs`, a row for each run, as a function of `points`.

    The components share their length scales, but each has its own noise. One that luck alone
    moves is left out, so that it cannot seem to tell of a parameter.
    """

    def __init__(self, points: Floats, outputs: Floats) -> None:
        self._centre, self._spread = points.mean(axis=0), _or_one(points.std(axis=0))
        self._points = (points - self._centre) / self._spread
        self._mean, scale = outputs.mean(axis=0), _or_one(outputs.std(axis=0))
        left, sizes, right = np.linalg.svd((outputs - self._mean) / scale, full_matrices=False)
        kept, root = sizes > 1e-9 * sizes[0], np.sqrt(len(points))
        scores, loadings = left[:, kept] * root, sizes[kept, None] * right[kept] * scale / root

        self._kernel = RBF(np.full(points.shape[1], 3.0))
        weights, misses = self._solved(scores)
        clarity = 1 - (misses**2).mean(axis=0)
        if len(clarity):
            is_clear = clarity >= min(clarity.max(), clarity.max() / 2)  # the best may be negative
            leading = np.flatnonzero(is_clear)[:_MOST_LEADING]
            self._kernel = _tuned(self._points, scores[:, leading])
            weights, misses = self._solved(scores)
        used = weights.any(axis=0)
        self._weights, self._loadings = weights[:, used], loadings[used]
        # Each run has had a hand in the components, which therefore suit it better than a new one.
        share = min(used.sum() / len(points), 0.5)
        misses[:, ~used] *= np.sqrt((1 + share) / (1 - share))
        self.residuals: Floats = misses @ loadings
        """Each run less what the others predict for it: its luck, and the emulator's error."""

    def __call__(self, points: Floats) -> Floats:
        near = self._kernel((points - self._centre) / self._spread, self._points)
        means: Floats = self._mean + near @ self._weights @ self._loadings
        return means

    def _solved(self, scores: Floats) -> tuple[Floats, Floats]:
        """Weights and leave-one-out misses, at the noise that suits each component best."""
        count = len(scores)
        sizes, vectors = np.linalg.eigh(self._kernel(self._points))
        turned = vectors.T @ scores
        weights, misses = np.zeros_like(scores), scores * count / (count - 1)
        # It must beat the plain mean by more than chance would.
        least = (misses**2).mean(axis=0) * (1 - min(0.5, 8 / count))
        for noise in _NOISES:
            inverse = 1 / (sizes.clip(0) + noise)
            tried = vectors @ (inverse[:, None] * turned)
            missed = tried / (vectors**2 @ inverse)[:, None]
            error = (missed**2).mean(axis=0)
            better = error < least
            weights[:, better], misses[:, better] = tried[:, better], missed[:, better]
            least = np.minimum(least, error)
        return weights, misses


def _tuned(points: Floats, scores: Floats) -> RBF:
    """A length scale for each parameter. That of one which does nothing grows very long."""
    chosen = np.linspace(0, len(points) - 1, min(len(points), _MOST_TUNED)).astype(int)
    scales = RBF(np.full(points.shape[1], 3.0), (0.2, 1e3))
    kernel = ConstantKernel(4, (0.1, 1e3)) * scales + WhiteKernel(0.1, (1e-6, 2))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a scale at its bound is an answer
        process = GaussianProcessRegressor(kernel).fit(points[chosen], scores[chosen])
    return process.kernel_.k1.k2


def _or_one(spread: Floats) -> Floats:
    return np.where(spread > 0, spread, 1.0)
