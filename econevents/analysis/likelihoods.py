"""How far data may lie from a model's mean: by its luck, their own errors, and its being wrong."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, optimize, stats
from sklearn.covariance import ledoit_wolf

from econevents.analysis.emulators import Floats

Mean = Callable[[Floats], Floats]

LEVEL = 0.01
"""The chance that a right model is said to miss its data."""
_FOLDS = 5
FEWEST_FOR_SCATTER = 4


@dataclass(frozen=True)
class Data:
    """Observations. Within a series they are in order of time."""

    values: Floats
    errors: Floats
    """Standard errors, or NaN where none is given."""
    series: NDArray[np.intp]
    """Numbered from 0."""
    discrepancy: Floats
    """How wrong the model is taken to be in any case."""

    def only(self, rows: NDArray[np.bool_]) -> "Data":
        series = np.unique(self.series[rows], return_inverse=True)[1]
        return Data(self.values[rows], self.errors[rows], series, self.discrepancy[rows])

    def members(self) -> list[NDArray[np.intp]]:
        return [np.flatnonzero(self.series == each) for each in range(self.series.max() + 1)]


class Likelihood:
    """Normal errors about `mean`, whose parts are estimated at the point that fits best.

    `residuals` are those of the runs at `points`, near the fit. `reach` says how far the
    parameters move each observation over their whole ranges.
    """

    def __init__(
        self, data: Data, mean: Mean, points: Floats, residuals: Floats, reach: Floats
    ) -> None:
        self._data, self._mean, self._points, self._residuals = data, mean, points, residuals
        self._members = data.members()
        self._floor = least_variance(reach, data.values)
        self._counts = np.bincount(data.series)[data.series]
        self._folds = [
            (_covariance(residuals[~held]), residuals[held])
            for held in (np.arange(len(points)) % _FOLDS == fold for fold in range(_FOLDS))
        ]
        self._luck = _covariance(residuals)
        self.errors = np.nan_to_num(data.errors)
        """As given, or else from the scatter of the data about the fit."""
        self.discrepancy = data.discrepancy
        self._caution = 1.0
        self._refit()
        for _ in range(3 * bool(np.isnan(data.errors).any())):
            self.errors = np.where(np.isnan(data.errors), self._scatter(), data.errors)
            self._refit()
        self._caution = self._overconfidence()
        self.p_values, joint = self._tests()
        self.missed = self.p_values < LEVEL / 2 / len(self._members)
        if joint < LEVEL / 2 and not self.missed.any():
            self.missed[:] = True
        if self.missed.any():
            self._allow_for_misfit(reach)
        self._refit()

    def distance(self, points: Floats) -> Floats:
        """Twice the negative log likelihood, but for a constant."""
        return self.of_means(self._mean(points))

    def of_means(self, means: Floats) -> Floats:
        distances: Floats = (self._misses(means) ** 2).sum(axis=1)
        return distances

    def _misses(self, means: Floats) -> Floats:
        return (self._data.values - means) @ self._whitener

    def _own(self) -> Floats:
        # A model's error persists, so however long a series is, it is made once and not averaged.
        return np.diag(self.errors**2 + self._counts * (self._floor + self.discrepancy**2))

    def _refit(self) -> None:
        self._whitener = _whitener(self._caution * (self._luck + self._own()))
        starts = self._points[np.argsort(self.distance(self._points), kind="stable")[:3]]

        def misses(point: Floats) -> Floats:
            return self._misses(self._mean(point[None])).ravel()

        steps = np.full(starts.shape[1], 1e-4)
        fits = [
            optimize.least_squares(
                misses, x, bounds=(0, 1), diff_step=steps, ftol=1e-5, max_nfev=30
            )
            for x in starts
        ]
        self.best: Floats = min(fits, key=lambda fit: fit.cost).x
        self._miss = self._data.values - self._mean(self.best[None])[0]

    def _scatter(self) -> Floats:
        """From one observation to the next, so that a lasting miss is not taken for noise."""
        errors = np.zeros(len(self._miss))
        for rows in (rows for rows in self._members if len(rows) >= FEWEST_FOR_SCATTER):
            ours, lucks = np.diff(self._miss[rows]), np.diff(self._residuals[:, rows])
            unsure = stats.t.ppf(0.975, 2 * (len(rows) - 1) / 3) / stats.norm.ppf(0.975)
            errors[rows] = unsure * np.sqrt(max(0, (ours**2).mean() - (lucks**2).mean()) / 2)
        return errors

    def _overconfidence(self) -> float:
        """How much larger unseen runs' luck is than its estimate, in the ways that parameters act.

        The covariance of many observations, from few runs, would otherwise give narrow intervals.
        """
        signal, own = self._mean(self._points), self._own()
        signal, ratios = signal - signal.mean(axis=0), []
        for luck, unseen in self._folds:
            whitener = _whitener(luck + own)
            _, sizes, ways = np.linalg.svd(signal @ whitener, full_matrices=False)
            count = np.clip((sizes**2 > len(signal)).sum(), 1, self._points.shape[1])
            ways = whitener @ ways[:count].T
            ratios.append(((unseen @ ways) ** 2).mean() + (ways.T @ own @ ways).trace() / count)
        return max(1.0, float(np.mean(ratios)))

    def _tests(self) -> tuple[Floats, float]:
        """The chance of so large a miss by luck and error, for each series and for all together.

        Each is looked at whole, and by its level, trend and bend, where a slow drift stands out.
        """
        every = np.eye(len(self._miss))
        wholes = [every[:, rows] for rows in self._members]
        slow = [each @ _slow_shapes(each.shape[1]) for each in wholes]
        views = [*zip(wholes, slow, strict=True), (every, np.hstack(slow))]
        found = [min(1, 2 * min(map(self._chance, pair))) for pair in views]
        return np.array(found[:-1]), found[-1]

    def _chance(self, view: Floats) -> float:
        """Of the misses in these combinations. What is usual comes from runs that were unseen."""
        own, usual, ours = self._own(), list[float](), []
        random, copies = np.random.default_rng(0), 1 + 300 // len(self._points)
        for luck, unseen in self._folds:
            noise = random.normal(size=(copies, *unseen.shape)) * np.sqrt(own.diagonal())
            seen = view.T @ (luck + own) @ view
            whitener = view @ _whitener(seen + 1e-9 * np.diag(seen.diagonal()))
            usual += [*(((unseen + noise) @ whitener) ** 2).sum(axis=-1).ravel()]
            ours.append(((self._miss @ whitener) ** 2).sum())
        roots = np.cbrt(usual)  # which for a chi-squared are nearly normal
        score = (np.cbrt(np.mean(ours)) - roots.mean()) / roots.std()
        return float(stats.t.sf(score, len(self._points) - 1))

    def _allow_for_misfit(self, reach: Floats) -> None:
        """A model that is wrong about one series is not believed about the others either."""
        declared, suspects = self.discrepancy, self.missed
        reaches = self._by_series(reach)
        for is_last in (False, False, True):
            misses = self._by_series(self._miss) * self.missed
            share = np.sqrt(np.mean((misses / np.maximum(misses, reaches).clip(1e-300)) ** 2))
            found = np.maximum(misses, share * reaches)[self._data.series]
            self.discrepancy = np.maximum(declared, found)
            if not is_last:  # One bad series drags the others from their data, until it is let go.
                self._refit()
                self.discrepancy = declared
                still = self._tests()[0] < LEVEL / 2 / len(self._members)
                self.missed = still if still.any() else suspects

    def _by_series(self, values: Floats) -> Floats:
        return np.array([np.sqrt((values[rows] ** 2).mean()) for rows in self._members])


def least_variance(reach: Floats, values: Floats) -> Floats:
    """Nothing is known exactly, or a value that was rounded would rule every point out."""
    return (0.002 * reach) ** 2 + (1e-6 * values) ** 2 + 1e-24


def _slow_shapes(count: int) -> Floats:
    along = (np.arange(count) + 0.5) / count
    return np.column_stack([np.cos(np.pi * turns * along) for turns in range(min(3, count))])


def _covariance(residuals: Floats) -> Floats:
    """Correlations are shrunk, since there may be more observations than runs."""
    scale = np.sqrt((residuals**2).mean(axis=0))
    shrunk, _ = ledoit_wolf(residuals / np.where(scale > 0, scale, 1), assume_centered=True)
    covariance: Floats = (shrunk + 1e-9 * np.eye(len(scale))) * np.outer(scale, scale)
    return covariance


def _whitener(covariance: Floats) -> Floats:
    """A row of errors times this is a row of independent standard ones."""
    scale = np.sqrt(covariance.diagonal())
    lower = linalg.cholesky(covariance / np.outer(scale, scale), lower=True)
    whitener: Floats = linalg.solve_triangular(lower, np.diag(1 / scale), lower=True).T
    return whitener
