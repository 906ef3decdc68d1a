"""Print how well our best point fits beside black-it's, with the same data and number of runs.

Usage: python benchmarks/against_black_it.py PYTHON_WITH_BLACK_IT [PROBLEMS]

black-it needs NumPy 1, so it has an environment of its own, and asks this one for each run. Both
are judged by the loss that black-it is told to minimise, at the model's mean over fresh seeds.
The status is 1 if our mean loss is the greater.
"""

import json
import subprocess
import sys
import tempfile

import numpy as np

BATCH = 6


def black_it():
    """Its usual mix of samplers. Standard input and output lead to the model."""
    from black_it.calibrator import Calibrator
    from black_it.loss_functions.minkowski import MinkowskiLoss
    from black_it.samplers.best_batch import BestBatchSampler
    from black_it.samplers.halton import HaltonSampler
    from black_it.samplers.random_forest import RandomForestSampler
    from black_it.samplers.xgboost import XGBoostSampler

    pipe, sys.stdout = sys.stdout, sys.stderr
    data, bounds, runs, seed = json.loads(input())

    def model(point, _, seed):
        print(json.dumps({"point": list(point), "seed": int(seed)}), file=pipe, flush=True)
        return np.array(json.loads(input()))

    kinds = (HaltonSampler, RandomForestSampler, XGBoostSampler, BestBatchSampler)
    calibrator = Calibrator(
        MinkowskiLoss(coordinate_weights=1 / np.std(data, axis=0)),
        np.array(data),
        model,
        bounds,
        [0.001] * len(bounds[0]),
        ensemble_size=1,
        samplers=[kind(batch_size=BATCH) for kind in kinds],
        verbose=False,
        random_state=seed,
        n_jobs=1,
    )
    points, _ = calibrator.calibrate(runs // BATCH)
    print(json.dumps({"best": list(points[0]), "runs": len(points)}), file=pipe, flush=True)


def compare(python, number):
    from fitting import BAZAAR, ERRORS, RANGES, RUNS, UNSEEN, ee, history, observed

    truth, data = observed(number)
    values = data["value"].to_numpy().reshape(len(ERRORS), -1).T
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([python, __file__], text=True, **pipes) as child:  # noqa: S603
        answer = [values.tolist(), np.array([*RANGES.values()]).T.tolist(), RUNS, number]
        while "best" not in (asked := ask(child, answer)):
            point = dict(zip(RANGES, asked["point"], strict=True))
            answer = history(asked["seed"], point).to_numpy().tolist()
    with tempfile.TemporaryDirectory() as folder:
        # Our first run is made twice, so we ask for one fewer.
        fit = ee.fit(BAZAAR, data, RANGES, runs=asked["runs"] - 1, out=folder)
        ours = fit.parameters()["best"].to_dict()

    def loss(point):
        mean = np.mean([history(2 * UNSEEN + seed, point) for seed in range(100)], axis=0)
        return (np.linalg.norm(mean - values, axis=0) / values.std(axis=0)).sum()

    def error(point):
        names = ("elasticity", "speed")
        return np.mean([abs(point[name] - truth[name]) / np.ptp(RANGES[name]) for name in names])

    theirs = dict(zip(RANGES, asked["best"], strict=True))
    return [*map(loss, (ours, theirs, truth)), *map(error, (ours, theirs))]


def ask(child, answer):
    print(json.dumps(answer), file=child.stdin, flush=True)
    return json.loads(child.stdout.readline())


def main(python, problems=20):
    rows = np.array([compare(python, number) for number in range(int(problems))])
    ours, theirs, true, our_error, their_error = rows.mean(axis=0)
    print(f"Mean loss: ours {ours:.3f}, black-it's {theirs:.3f}, the true point's {true:.3f}")
    print(f"Ours is the lower in {(rows[:, 0] <= rows[:, 1]).sum()} of {len(rows)} problems")
    print(f"Off the truth, as a share of the range: {our_error:.1%} and {their_error:.1%}")
    return ours > theirs


if __name__ == "__main__":
    sys.exit(int(main(*sys.argv[1:])) if sys.argv[1:] else black_it())
