"""Studies with known learning curves and costs, as the raw tables that `compare` reads."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from qmlbench.analysis.compare import compare
from qmlbench.analysis.tables import as_frame

SIZES = (16, 32, 64, 128, 256, 512)


@dataclass(frozen=True)
class Learner:
    """Error floor + gain · (speed · m / 16)^−½, so twice the speed needs half the labels."""

    name: str
    mode: str = "classical"
    speed: float = 1.0
    floor: float = 0.05
    gain: float = 0.3
    usd_per_label: float = 1.0
    usd_per_prediction: float = 0.0
    host_share: float = 0.0
    shots: tuple = (None,)
    sizes: tuple = SIZES
    replicates: int | None = None

    def error(self, size):
        return min(self.floor + self.gain * (self.speed * size / 16) ** -0.5, 0.5)


def simulate(learners, *, seed=0, replicates=5, rows=1000, val_rows=200, luck=0.15, dataset="d"):
    """Hard rows are hard for everyone, each model has rows that suit it, and each training set
    has its `luck`, the relative spread of the error above the floor."""
    rng = np.random.default_rng(seed)
    hardness = rng.normal(size=rows)
    scores, costs, losses = [], [], []
    for learner in learners:
        suits = rng.normal(size=rows)
        side = "classical" if learner.mode == "classical" else "quantum"
        for replicate in range(learner.replicates or replicates):
            lasting = rng.normal()  # training sets are nested
            for size in learner.sizes:
                for shots in learner.shots:
                    fortune = 1 + luck * (0.6 * lasting + 0.8 * rng.normal())
                    excess = learner.error(size) - learner.floor
                    risk = np.clip(learner.floor + excess * fortune, 0.001, 0.5)
                    latent = 0.7 * hardness + 0.5 * suits + 0.51 * rng.normal(size=rows)
                    losses.append(latent < ndtri(risk))
                    run = {
                        "dataset": dataset,
                        "model": learner.name,
                        "replicate": replicate,
                        "train_size": size,
                        "shots": shots,
                    }
                    scores.append(
                        run
                        | {"side": side, "mode": learner.mode, "status": "ok"}
                        | {"val_error": rng.binomial(val_rows, risk) / val_rows}
                        | {"test_error": losses[-1].mean(), "val_rows": val_rows, "test_rows": rows}
                    )
                    costs += [run | phase for phase in _phases(learner, size)]
    scores = as_frame("scores", scores)
    predictions = scores[["dataset", "model", "replicate", "train_size", "shots"]]
    predictions = predictions.take(np.repeat(scores.index, rows)).assign(
        row=np.tile(np.arange(rows), len(scores)), loss=np.concatenate(losses).astype(float)
    )
    about = {"dataset": dataset, "task": "classification", "rows": 10**5, "constant_error": 0.5}
    return {
        "scores": scores,
        "predictions": predictions.reset_index(drop=True),
        "costs": as_frame("costs", costs),
        "datasets": as_frame("datasets", [about]),
    }


def _phases(learner, size):
    for phase, usd in (
        ({"phase": "fit", "labels": size}, learner.usd_per_label * size),
        ({"phase": "predict", "predictions": 100}, learner.usd_per_prediction * 100),
    ):
        phase |= {"usd": usd, "total_shots": 0, "circuits": 0}
        if learner.mode == "hardware":
            phase |= {"qpu_usd": usd * (1 - learner.host_share), "device": "iqm_garnet"}
            phase |= {"total_shots": 1000 * size, "circuits": size}
        else:
            phase["seconds"] = usd
        yield phase


def together(studies):
    return {name: pd.concat([s[name] for s in studies], ignore_index=True) for name in studies[0]}


def analyse(raw, **options):
    return raw | compare(**raw, **options)


def headline(tables, currency="labels", table="verdicts", **where):
    rows = tables[table][tables[table].headline & (tables[table].currency == currency)]
    for column, value in where.items():
        rows = rows[rows[column] == value]
    (row,) = rows.itertuples()
    return row


def small_table(seed, *, rows=150, replicates=10, sizes=(6, 12, 24, 48, 72)):
    """Repeated splits of one table, with two real learners that are equally good by symmetry:
    nearest class mean, each on its own half of the columns."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2
    X = rng.normal(size=(rows, 2, 12)) + 0.33 * (2 * y - 1)[:, None, None]
    test_rows, val_rows = round(0.3 * rows), round(0.2 * rows)
    scores, costs, predictions = [], [], []
    for replicate in range(replicates):
        order = (2 * rng.permuted(np.tile(np.arange(rows // 2), (2, 1)), axis=1).T + [0, 1]).ravel()
        test, val, train = np.split(order, [test_rows, test_rows + val_rows])
        for half, learner in enumerate([Learner("c"), Learner("q", "simulation")]):
            for size in sizes:
                means = [X[train[:size][y[train[:size]] == c], half].mean(axis=0) for c in (0, 1)]
                wrong = ((X[:, half] - np.mean(means, axis=0)) @ (means[1] - means[0]) > 0) != y
                run = {"dataset": "d", "model": learner.name, "replicate": replicate}
                run |= {"train_size": size, "shots": np.nan}
                scores.append(
                    run
                    | {"mode": learner.mode, "status": "ok"}
                    | {"val_error": wrong[val].mean(), "test_error": wrong[test].mean()}
                    | {"val_rows": val_rows, "test_rows": test_rows}
                )
                costs += [run | phase for phase in _phases(learner, size)]
                predictions += [run | {"row": row, "loss": float(wrong[row])} for row in test]
    about = {"dataset": "d", "task": "classification", "rows": rows, "constant_error": 0.5}
    return {
        "scores": as_frame("scores", scores),
        "predictions": pd.DataFrame(predictions),
        "costs": as_frame("costs", costs),
        "datasets": as_frame("datasets", [about | {"repeated_splits": True}]),
    }
