"""Fitting a stand-in to a model's answers, and testing it on answers that it has not seen."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import Ridge, RidgeCV

from econevents.minds.llm.situations import Situation
from econevents.minds.llm.stand_ins import REFITS, Floats, HeldOut, Imitation, Terms

Answered = tuple[Situation, Mapping[str, int]]

FEWEST_ANSWERS = 20
_FOLDS = 5
# Slopes are hardly shrunk, since that would shrink effects. Bends must earn their place.
_PENALTY = 0.1
_FREEDOMS = (1e-4, 0.01, 0.03, 0.1, 0.3, 1)
_FEWEST_TO_BEND = 8


def imitation(answered: Sequence[Answered], refits: int = REFITS) -> Imitation:
    """Each refit weighs the answers by the Bayesian bootstrap."""
    terms, names = terms_of([situation for situation, _ in answered]), [*answered[0][0].limits]
    inputs = np.array([terms.inputs(situation) for situation, _ in answered])
    rows, values = np.array([terms.of(each)[1:] for each in inputs]), _values(answered)
    weights = np.random.default_rng(0).exponential(size=(1 + refits, len(rows)))
    weights[0] = 1
    means, spreads, least, misses = [], [], [], []
    for value in values.T:
        scale, miss = _best_scale(rows, inputs.shape[1], value)
        means.append([_line(rows, scale, value, _PENALTY, each) for each in weights])
        spreads.append(_line(inputs, _standard(inputs), np.abs(miss), len(inputs) / 10))
        least.append(max(np.abs(miss).mean() / 2, 1e-9))
        sizes = np.maximum(spreads[-1][0] + inputs @ spreads[-1][1:], least[-1])
        scaled = miss / sizes - (miss / sizes).mean()
        misses.append(scaled * miss.std() / (np.sqrt((sizes**2).mean()) * scaled.std() or 1))
    return Imitation(
        terms=terms,
        answers=names,
        means=_short(np.swapaxes(means, 0, 1)),
        spreads=_short(spreads),
        least_spreads=_short(least),
        misses=_short(np.transpose(misses)),
    )


def terms_of(situations: Sequence[Situation]) -> Terms:
    """Each fact bends at the thirds of the values that it takes."""
    texts = sorted({text for situation in situations for text in situation.texts()})
    terms = Terms(
        facts=[*situations[0].numbers()], texts=texts, lows=[], highs=[], bent=[], knots=[]
    )
    inputs = np.array([terms.inputs(situation) for situation in situations])
    bends = [
        (at, knot)
        for at, column in enumerate(inputs.T)
        if len(values := np.unique(column.round(6))) >= _FEWEST_TO_BEND
        for knot in _short(np.quantile(values, [1 / 3, 2 / 3]))
    ]
    ends = {"lows": inputs.min(axis=0).tolist(), "highs": inputs.max(axis=0).tolist()}
    return terms.model_copy(
        update=ends | {"bent": [at for at, _ in bends], "knots": [knot for _, knot in bends]}
    )


def _values(answered: Sequence[Answered]) -> Floats:
    return np.array([each.learnt(np.array([*plan.values()])) for each, plan in answered])


def _standard(columns: Floats) -> Floats:
    """What puts each column in standard deviations. One that never varies is left out."""
    spread = columns.std(axis=0)
    return np.asarray(np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-9))


def _best_scale(rows: Floats, straight: int, value: Floats) -> tuple[Floats, Floats]:
    """The scale for the bends that best predicts each answer from the others, and those misses."""
    tried = []
    for freedom in _FREEDOMS:
        scale = _standard(rows) * np.where(np.arange(rows.shape[1]) < straight, 1, freedom)
        fit = RidgeCV([_PENALTY], scoring="neg_mean_squared_error", store_cv_results=True)
        tried.append((scale, value - fit.fit(rows * scale, value).cv_results_[:, 0]))
    return min(tried, key=lambda each: float((each[1] ** 2).mean()))


def _line(
    rows: Floats, scale: Floats, value: Floats, penalty: float, weights: Floats | None = None
) -> Floats:
    fit = Ridge(penalty).fit(rows * scale, value, weights)
    return np.append(fit.intercept_, fit.coef_ * scale)


def _short(values: object) -> Any:
    """To seven digits, which keeps the file small."""
    return np.char.mod("%.7g", np.asarray(values)).astype(float).tolist()


def held_out(answered: Sequence[Answered]) -> Iterator[HeldOut]:
    """Each answer beside those of a stand-in that was fitted without it, in five folds."""
    first, draws = answered[0][0], [np.empty(0)] * len(answered)
    names, random = [*first.limits], np.random.default_rng(0)
    folds = random.permutation(len(answered)) % _FOLDS
    for fold in range(_FOLDS):
        fitted = imitation([each for each, f in zip(answered, folds, strict=True) if f != fold], 0)
        for at in np.flatnonzero(folds == fold).tolist():
            situation, chances = answered[at][0], random.random((400, 1 + len(names)))
            draws[at] = situation.learnt(fitted.plans(situation, chances))
    for name, real, own in zip(names, _values(answered).T, np.transpose(draws), strict=True):
        low, high = np.quantile(own, [0.1, 0.9], axis=0)
        yield HeldOut(
            plan=first.name,
            answer=name,
            unit=first.scale_of(name),
            count=len(real),
            model_mean=real.mean(),
            stand_in_mean=own.mean(),
            model_sd=real.std(),
            stand_in_sd=own.std(),
            explained=1 - ((real - own.mean(axis=0)) ** 2).mean() / real.var() if real.var() else 0,
            inside_80=((low <= real) & (real <= high)).mean(),
        )
