"""Reproduces Bowles, Ahmed and Schuld 2024 on their own datasets.

    python -m benchmarks.reproduce refit DATA WORK    five refits at the published settings
    python -m benchmarks.reproduce search DATA WORK   the whole protocol, on 2 and 4 features
    python -m benchmarks.reproduce compare DATA WORK  the tables, from what has finished

DATA holds NAME_train.csv and NAME_test.csv for each dataset (no header, the label last), and
published.csv with the columns data, model, test_acc_mean, test_acc_sd and best_hyperparams.
Each finished fit is saved in WORK, so a stopped command carries on where it was.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import warnings
from ast import literal_eval
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from qmlbench import Meter
from qmlbench.backends import open_backend
from qmlbench.core.files import write_atomically
from qmlbench.core.seeds import derive_rng
from qmlbench.datasets import DATASETS, prepare, split
from qmlbench.models import MODELS
from qmlbench.models.base import Run
from qmlbench.models.variational.kitchen_sinks import KitchenSinks
from qmlbench.study.search import with_params

STUDY = yaml.safe_load((Path(__file__).parent.parent / "config" / "bowles.yaml").read_text())
REFITS = 5

# For each published model: its name in our study, and our names for its settings.
OURS = {
    "SVC": ("svc", {}),
    "IQPKernelClassifier": ("iqp_kernel", {"repeats": "encoding.repeats"}),
    "SeparableKernelClassifier": ("separable_kernel", {"encoding_layers": "encoding.repeats"}),
    "ProjectedQuantumKernel": (
        "projected_kernel",
        {"t": "encoding.time", "trotter_steps": "encoding.repeats"},
    ),
    "MLPClassifier": (
        "mlp",
        {"hidden_layer_sizes": "layers", "learning_rate_init": "learning_rate"},
    ),
    "TreeTensorClassifier": ("tree_tensor", {}),
    "DataReuploadingClassifier": ("data_reuploading", {"observable_type": "readout"}),
    "CircuitCentricClassifier": ("circuit_centric", {"n_input_copies": "copies"}),
    "QuantumKitchenSinks": ("kitchen_sinks", {"n_episodes": "episodes", "n_qfeatures": "width"}),
    "QuantumMetricLearner": ("metric_learner", {}),
    "SeparableVariationalClassifier": ("separable_variational", {"encoding_layers": "layers"}),
    "DressedQuantumCircuitClassifier": ("dressed", {}),
    "IQPVariationalClassifier": ("iqp_variational", {}),
}


class SharedDraw(KitchenSinks):
    """A control for the gap in `kitchen_sinks`: one random number decides all shots of a call."""

    def measure(self, run: Run, X: np.ndarray) -> np.ndarray:
        draw, episode = derive_rng(run.seed, X.tolist()).random(), self.episode(run)
        chances = (open_backend("native").frequencies(episode, self.angles(run, x)) for x in X)
        outcomes = np.array([(each.cumsum(axis=1) < draw).sum(axis=1) for each in chances])
        return (outcomes[:, :, None] >> np.arange(self.qubits(run)) & 1).reshape(len(X), -1)


def published(data: Path) -> pd.DataFrame:
    """The paper's results for the models that we have, with names and settings in our words."""
    with (data / "published.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["model"] in OURS]
    rows.sort(key=lambda row: list(OURS).index(row["model"]))
    table = pd.DataFrame(
        {
            "dataset": row["data"],
            "model": OURS[row["model"]][0],
            "params": _our_settings(row["best_hyperparams"], OURS[row["model"]][1]),
            "published": float(row["test_acc_mean"]),
            "published_sd": float(row["test_acc_sd"]),
        }
        for row in rows
    )
    return pd.concat([table, table[table.model == "kitchen_sinks"].assign(model="shared_draw")])


def _our_settings(text: str, names: dict[str, str]) -> dict[str, Any]:
    settings = {}
    for name, value in (pair.split("=") for pair in text.split(";")):
        ours = {"n_layers": "layers", **names}.get(name, name)
        settings[ours] = value if value.isalpha() else literal_eval(value)
    if "readout" in settings:
        settings["readout"] = {"single": "one", "full": "all"}.get(settings["readout"], "half")
    return settings


def dataset_entry(data: Path, name: str) -> dict[str, Any]:
    files = {"path": f"{data}/{name}_train.csv", "test_path": f"{data}/{name}_test.csv"}
    return {"kind": "file", **files, "header": False, "label": -1, "validation_rows": 0}


def refit(data: Path, dataset: str, name: str, params: dict, seed: int) -> dict[str, Any]:
    """Fit on all training rows and score the test rows, as a study does with its winner."""
    table = DATASETS.parse(dataset_entry(data, dataset)).load(0, 240)
    rows = split(table, 0, 0)
    rotations = {"encoding.seed": seed} if name == "projected_kernel" else {}
    model = SharedDraw() if name == "shared_draw" else MODELS.parse(STUDY["models"][name])
    model = with_params(model, params | rotations)
    shots = model.shots[0] if model.shots else None
    run = Run(table.task, table.features, len(table.classes), len(rows.train), shots, seed)
    features = prepare(table, rows.train, model.scaling)
    with Meter() as meter, warnings.catch_warnings(action="ignore"):
        fitted = model.fit(run, features(rows.train), table.y[rows.train], None)
        right = model.predict(run, fitted, features(rows.test)).values == table.y[rows.test]
    return {
        "accuracy": float(right.mean()),
        "cpu_seconds": meter.ledger.cpu_seconds,
        "step_limit": "step_limit" in model.remarks(fitted),
    }


def refit_all(data: Path, chosen: pd.DataFrame, folder: Path) -> None:
    """Seed by seed, so that an unfinished run still covers every model and dataset."""
    for seed in range(REFITS):
        for dataset, model, params in chosen[["dataset", "model", "params"]].to_numpy():
            if not (path := folder / f"{dataset}.{model}.{seed}.json").exists():
                result = {"dataset": dataset, "model": model, "seed": seed}
                result |= refit(data, dataset, model, params, seed)
                with write_atomically(path) as file:
                    file.write(json.dumps(result).encode())
                print(result, flush=True)


def search(data: Path, work: Path, cores: int) -> None:
    """Search every grid with `qmlbench run`, then refit each winner five times."""
    # Every hyperplanes set has 10 features: its number counts the planes.
    names = [
        name for name in published(data).dataset.unique() if re.search(r"(?<!planes)_[24]$", name)
    ]
    study = STUDY | {"datasets": {name: dataset_entry(data, name) for name in names}}
    work.mkdir(parents=True, exist_ok=True)
    (work / "bowles.yaml").write_text(yaml.safe_dump(study, sort_keys=False))
    command = [sys.executable, "-m", "qmlbench", "run", "bowles.yaml", "--cores", str(cores)]
    subprocess.run(command, cwd=work, check=True)
    winners = pd.read_parquet(work / "reports/bowles/tables/scores.parquet")
    refit_all(data, winners.assign(params=winners.params.map(json.loads)), work / "searched")


def comparison(data: Path, folder: Path) -> pd.DataFrame:
    """A row per model: mean accuracies over the datasets that have results in `folder`."""
    fits = pd.DataFrame(json.loads(path.read_text()) for path in folder.glob("*.json"))
    ours = fits.groupby(["dataset", "model"], as_index=False).agg(
        ours=("accuracy", "mean"),
        fits=("seed", "size"),
        cpu_seconds=("cpu_seconds", "sum"),
        ours_sd=("accuracy", "std"),
        step_limit=("step_limit", "sum"),
    )
    both = published(data).merge(ours)
    both["equal"] = np.isclose(both.ours, both.published, atol=1e-4)
    table = both.groupby("model", sort=False).agg(
        datasets=("dataset", "size"),
        fits=("fits", "sum"),
        published=("published", "mean"),
        ours=("ours", "mean"),
        equal=("equal", "sum"),
        published_sd=("published_sd", "mean"),
        ours_sd=("ours_sd", "mean"),
        step_limit=("step_limit", "sum"),
        cpu_seconds=("cpu_seconds", "sum"),
    )
    table.insert(4, "difference", table.ours - table.published)
    return table.round(3).round({"cpu_seconds": 1})


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=["refit", "search", "compare"])
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("work", type=Path)
    parser.add_argument("--cores", type=int, default=1, help="for the search")
    given = parser.parse_args()
    if given.command == "refit":
        refit_all(given.data, published(given.data), given.work / "refitted")
    if given.command == "search":
        search(given.data, given.work, given.cores)
    for folder in (given.work / "refitted", given.work / "searched"):
        if folder.exists():
            print(f"\n{folder.name}\n{comparison(given.data, folder).to_string()}")
    if (costs := given.work / "reports/bowles/tables/costs.parquet").exists():
        seconds = pd.read_parquet(costs).groupby("model").cpu_seconds.sum()
        print(f"\nthe search took {seconds.sum():.0f} CPU seconds\n{seconds.round().to_string()}")


if __name__ == "__main__":
    main()
