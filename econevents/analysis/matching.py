"""History matching: each wave of runs goes where the waves before it leave a fit possible.

Points lie in the unit cube, which is the prior. docs/fitting.md describes the method.
"""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import emcee
import numpy as np
from numpy.typing import NDArray
from scipy import optimize, spatial
from scipy.stats import qmc
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from econevents.analysis.emulators import Emulator, Floats
from econevents.analysis.likelihoods import Data, Likelihood, Mean, least_variance
from econevents.analysis.scales import Scale

DRAWS = 1000
_MOST_WAVES = 4
# A wave follows the likelihood to this power, so it spreads 2.5 times as wide as the fit.
_LOOSE = 1 / 6
_NEVER = 1e30
_LUMPS = 10


def waves(runs: int, parameters: int) -> list[range]:
    """The numbers of each wave's runs."""
    count = min(_MOST_WAVES, max(1, runs // max(20, 8 * parameters)))
    return [range(runs * wave // count, runs * (wave + 1) // count) for wave in range(count)]


class Matching:
    """Call `design` for a wave's points, and `learn` with what the model gave there.

    `levels` says how many values each parameter can take, or 0 for any. `fitted` marks the
    `data` that are fitted; the rest are only predicted. Once it has learnt, `data` and all that
    it says of outputs are on its `scale`.
    """

    scale: Scale
    likelihood: Likelihood
    mean: Mean
    """The model's mean outputs at any points."""
    residuals: Floats
    """What luck and the emulator's error added to that, in the runs near the fit."""
    reach: Floats
    """How far the parameters move each output, as a standard deviation over their ranges."""
    bounds: Floats
    """The least and the most of each output, over all the runs."""

    def __init__(self, data: Data, fitted: NDArray[np.bool_], levels: Sequence[int]) -> None:
        self.data, self._fitted, self._levels = data, fitted, np.array(levels)
        self._random = np.random.default_rng(0)
        self._points = np.empty((0, len(levels)))
        self._outputs = np.empty((0, len(fitted)))
        self._limit = np.inf

    def design(self, count: int) -> Floats:
        if not len(self._points):
            cube = qmc.LatinHypercube(len(self._levels), optimization="random-cd", rng=self._random)
            return self._snapped(cube.random(count))
        points = self._sample(_LOOSE)
        self._limit = float(self.likelihood.distance(points).max())
        return points[:count] if count <= DRAWS else self._random.choice(points, count)

    def learn(self, points: Floats, outputs: Floats) -> None:
        """A run that failed has outputs that are not numbers."""
        is_first = not len(self._points)
        if is_first:
            self._rescale(outputs[np.isfinite(outputs).all(axis=1)])
        self._points = np.vstack([self._points, points])
        self._outputs = np.vstack([self._outputs, self.scale.of(outputs)])
        self._worked = np.isfinite(self._outputs).all(axis=1)
        is_new = np.arange(len(self._points)) >= len(self._points) - len(points)
        points, outputs = self._points[self._worked], self._outputs[self._worked]
        whole = Emulator(points, outputs)
        if is_first:
            near = np.ones(len(points), bool)
            self.reach = whole(points).std(axis=0)
        else:
            near = is_new[self._worked] | (self.likelihood.distance(points) <= self._limit)
        mean: Mean = whole
        residuals = whole.residuals[near]
        if not near.all() and self._is_finer(
            local := Emulator(points[near], outputs[near]), residuals
        ):
            mean = partial(
                _patched, self.mean, local, self.likelihood.of_means, self._fitted, self._limit
            )
            residuals = local.residuals
        self.mean, self.residuals = mean, residuals
        self.bounds = np.array([outputs.min(axis=0), outputs.max(axis=0)])
        self.likelihood = Likelihood(
            self._data,
            lambda at: mean(at)[:, self._fitted],
            points[near],
            residuals[:, self._fitted],
            self.reach[self._fitted],
        )

    def _rescale(self, outputs: Floats) -> None:
        self.scale, data = Scale(outputs), self.data
        unit, values = self.scale.unit_at(data.values), self.scale.of(data.values)
        self.data = Data(values, data.errors / unit, data.series, data.discrepancy / unit)
        self._data = self.data.only(self._fitted)

    def draws(self) -> Floats:
        """From the posterior."""
        return self._sample(1)

    def best(self) -> Floats:
        """The likeliest point at which the model can be run."""
        tried = np.vstack([self._snapped(self.likelihood.best[None]), self._points])
        best: Floats = tried[np.argmin(self._distance(tried))]
        return best

    def _is_finer(self, local: Emulator, residuals: Floats) -> bool:
        """A smooth model is learnt better from all its runs, and a rugged one from those nearby."""
        own = np.nan_to_num(self._data.errors) ** 2
        own += least_variance(self.reach[self._fitted], self._data.values)
        ours, theirs = (
            (each[:, self._fitted] ** 2).mean(axis=0) + own for each in (local.residuals, residuals)
        )
        return bool(np.log(ours / theirs).mean() < np.log(0.9))

    def _snapped(self, points: Floats) -> Floats:
        levels = np.maximum(self._levels, 1)
        middles = (np.minimum(np.floor(points * levels), levels - 1) + 0.5) / levels
        return np.where(self._levels > 0, middles, points)

    def _distance(self, points: Floats) -> Floats:
        """Points outside the cube, and those whose nearest run failed, are ruled out."""
        allowed, points = np.all((points >= 0) & (points <= 1), axis=1), self._snapped(points)
        if not self._worked.all():
            nearest = np.asarray(spatial.KDTree(self._points).query(points)[1])
            allowed = allowed & self._worked.take(nearest)
        return np.where(allowed, self.likelihood.distance(points), _NEVER)

    def _sample(self, power: float) -> Floats:
        start = qmc.LatinHypercube(len(self._levels), rng=self._random).random(DRAWS)
        return self._snapped(_tempered(self._distance, start, power, self._random))


def _patched(
    outer: Mean,
    inner: Mean,
    distance: Mean,
    fitted: NDArray[np.bool_],
    limit: float,
    points: Floats,
) -> Floats:
    """A wave's own emulator speaks only for the region that the wave was sent to."""
    means = outer(points)
    if (inside := distance(means[:, fitted]) <= limit).any():
        means[inside] = inner(points[inside])
    return means


def _tempered(
    distance: Callable[[Floats], Floats], points: Floats, power: float, random: np.random.Generator
) -> Floats:
    """Sequential Monte Carlo: raise the likelihood's power by steps, so that no mode is lost."""
    reached, count = 0.0, len(points)
    while reached < power:
        distances = distance(points)
        distances -= distances.min()
        step = _next_step(distances, power - reached)
        reached = power if step >= power - reached else reached + step
        weights = np.exp(-step * distances / 2)
        points = random.choice(points, count, p=weights / weights.sum())
        leap = emcee.moves.MHMove(_leaps(points, random))
        moves = [(leap, 2), (emcee.moves.DEMove(), 1), (emcee.moves.DEMove(gamma0=0.1), 1)]
        sampler = emcee.EnsembleSampler(
            *points.shape, partial(_log_density, distance, reached), vectorize=True, moves=moves
        )
        luck = np.random.RandomState(random.integers(1 << 32)).get_state()
        points = sampler.run_mcmc(
            emcee.State(points, random_state=luck),
            30 if reached == 1 else 10,
            skip_initial_state_check=True,
            store=False,
        ).coords
    return points


def _leaps(points: Floats, random: np.random.Generator) -> Callable[..., tuple[Floats, Floats]]:
    """Proposals from a mixture of normals, which follows a thin, curved ridge as steps cannot."""
    centre, spread = points.mean(axis=0), points.std(axis=0) + 1e-12
    luck = np.random.RandomState(random.integers(1 << 32))
    mixture = GaussianMixture(_LUMPS, reg_covar=1e-5, tol=0.05, random_state=luck)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # any proposal is a valid one
        mixture.fit((points - centre) / spread)
    mixture.covariances_ *= 1.5
    mixture.precisions_cholesky_ /= np.sqrt(1.5)

    def leap(now: Floats, _: object) -> tuple[Floats, Floats]:
        new = luck.permutation(mixture.sample(len(now))[0])
        back = mixture.score_samples((now - centre) / spread) - mixture.score_samples(new)
        return centre + spread * new, back

    return leap


def _log_density(distance: Callable[[Floats], Floats], power: float, points: Floats) -> Floats:
    return -power * distance(points) / 2


def _next_step(distances: Floats, most: float) -> float:
    """The step in the power that leaves a third of the points in effect."""
    possible = distances[distances < _NEVER / 2]

    def spare(log_step: float) -> float:
        weights = np.exp(-np.exp(log_step) * possible / 2)
        return float(weights.sum() ** 2 / (weights**2).sum() - len(possible) / 3)

    if spare(np.log(most)) >= 0:
        return most
    return float(np.exp(optimize.brentq(spare, np.log(1 / _NEVER), np.log(most), xtol=0.01)))
