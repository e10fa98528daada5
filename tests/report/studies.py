"""Simulated studies, put through the real analysis and written as a report's tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from qmlbench.analysis.compare import compare
from qmlbench.analysis.schemas import RUN
from qmlbench.analysis.tables import as_frame, write_table
from tests.analysis.simulated import Learner, simulate, together

SIZES = (16, 32, 64, 128)
VERSIONS = {"qmlbench": "0.1.0", "Python": "3.11.7", "qiskit": "9.8.7"}
ODD_DATASET = '../../<b>données "$x^$" 100%#?'
ODD_MODELS = [
    "<script>alert(1)</script>",
    r"$\frac{a$ & 5% _b_ ~^#",
    "=cmd|' /C calc'!A0",
    '_Müller’s "net", v2\x07\nline two',
    "[-1] a very long name that goes on and on, well past the width of any figure",
    "@{{7*7}} --> ]]>",
]


def classical(name, **options):
    return Learner(name, **{"sizes": SIZES, "usd_per_label": 1e-6} | options)


def quantum(name, **options):
    """With shots, then exact."""
    usual = {"sizes": SIZES, "usd_per_label": 40.0, "usd_per_prediction": 5.0} | options
    sampled = Learner(name, "hardware", shots=(128, 1024), **usual)
    exact = replace(sampled, mode="simulation", shots=(None,), usd_per_prediction=1e-9)
    return [sampled, replace(exact, usd_per_label=3e-6)]


def write_study(folder, learners, *, about=None, edit=None, name="demo", **settings):
    """`learners` and `about` are by dataset. `edit` may change the raw tables in place."""
    raw = together(
        [
            simulate(members, dataset=dataset, seed=seed, replicates=3, rows=300)
            for seed, (dataset, members) in enumerate(learners.items())
        ]
    )
    usual = {"kind": "two_curves", "features": 4, "classes": ["no", "yes"], "control": ""}
    raw["datasets"] = as_frame(
        "datasets",
        [
            row | usual | (about or {}).get(row["dataset"], {})
            for row in raw["datasets"].to_dict("records")
        ],
    )
    models = raw["scores"].drop_duplicates("model")[["model", "side"]]
    backends = np.where(models.side == "quantum", "native", None)
    raw["models"] = as_frame("models", models.assign(backend=backends, noisy=False, paid=False))
    if edit:
        edit(raw)
    study = {
        "name": name,
        "seed": 1234,
        "trials": 12,
        "folds": 3,
        "match_on": "thresholded",
        "targets": "auto",
        "predictions": 1000,
        "pricing": {},
        "backends": {"native": {"kind": "native"}},
        "datasets": {dataset: {} for dataset in learners},
    } | settings
    read = ("scores", "predictions", "costs", "datasets", "models", "diagnostics")
    found = compare(**{key: raw[key] for key in read if key in raw}, targets=study["targets"])
    for table, rows in (raw | found).items():
        write_table(folder / "tables", table, rows, {"study": study, "versions": VERSIONS})
    return raw | found


def records(runs, **columns):
    """The same rows of an optional table for each of `runs`."""
    return runs[RUN].merge(pd.DataFrame(columns), how="cross")


def add_every_table(raw):
    """Fill each optional table and column, and fail the first quantum model's smallest runs."""
    scores, rng = raw["scores"], np.random.default_rng(0)
    error, is_quantum = scores.test_error, scores.side == "quantum"
    scores["train_error"], scores["thresholded_error"] = error / 2, error
    scores["single_shot_error"] = (0.25 + error / 2).where(is_quantum)
    scores["worst_error"], scores["brier"] = 1.5 * error, 0.75 * error
    scores["class_errors"] = [[0.5 * value, 1.5 * value] for value in error]
    scores["params"], scores["trials"] = '{"C": 10.0, "scale": 0.5}', 12
    scores["edge"] = [["C"] * (size == 16) for size in scores.train_size]
    scores["flags"] = [["step_limit"] * (mode == "hardware") for mode in scores["mode"]]
    first = scores.model[is_quantum].iloc[0]
    failed = (scores.model == first) & (scores.train_size == 16) & (scores.replicate == 0)
    scores.loc[failed, ["status", "message"]] = ["failed", "The loss diverged."]

    last = scores[is_quantum & (scores.train_size == max(SIZES))]
    steps = np.arange(300)
    losses = records(last, restart=0, step=steps)
    pace = 30 + 25 * losses.groupby(["model", "shots"], dropna=False).ngroup()
    raw["losses"] = losses.assign(
        loss=0.2 + np.exp(-losses.step / pace) + rng.normal(0, 0.03, len(losses))
    )
    width = last.dataset.map(raw["datasets"].set_index("dataset").features)
    variance = (0.6 - 0.05 * last.groupby("model").ngroup()) ** width
    found = last[RUN].assign(
        qubits=width,
        kernel_variance=variance,
        shot_variance=0.2 / last.shots,
        shots_to_resolve=0.2 / variance,
        error_floor=0.0,
        generalisation_scale=0.7,
    )
    raw["diagnostics"] = found.melt(RUN, var_name="name").dropna(subset="value")

    exact = rng.random(60)
    paid = last[(last.model == first) & (last.shots == 1024) & (last.replicate == 0)]
    measured = 0.9 * exact + rng.normal(0.02, 0.02, 60)
    raw["hardware"] = records(paid, entry=np.arange(60), simulated=exact, measured=measured)
    task = {"backend": "qpu", "state": "COMPLETED", "circuits": 100, "total_shots": 10**5}
    raw["spend"] = [task | {"usd": 1145.3}, task | {"usd": 14.81}]
    raw["estimates"] = [{"model": first, "backend": "qpu", "usd": 1200.0, "certain": False}]
