"""The kernel rows of Bowles, Ahmed and Schuld 2024, refitted at their published settings."""

import csv
from pathlib import Path

import numpy as np
import pytest
from sklearn.preprocessing import MinMaxScaler

from qmlbench.models import MODELS
from qmlbench.models.base import Run

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "bowles"
pytestmark = pytest.mark.skipif(not FOLDER.exists(), reason="the published data are absent")


def published(model):
    """(dataset, settings, mean test accuracy) of each of a model's rows."""
    for row in csv.DictReader((FOLDER / "published.csv").read_text().splitlines()):
        if row["model"] == model:
            pairs = (pair.split("=") for pair in row["best_hyperparams"].split(";"))
            yield row["data"], {k: float(v) for k, v in pairs}, float(row["test_acc_mean"])


def accuracy(dataset, **settings):
    train, test = (
        np.loadtxt(FOLDER / f"{dataset}_{part}.csv", delimiter=",") for part in ("train", "test")
    )
    scaler = MinMaxScaler((-np.pi / 2, np.pi / 2)).fit(train[:, :-1])
    model = MODELS.parse(settings)
    run = Run("classification", train.shape[1] - 1, 2, len(train), None, seed=0)
    fitted = model.fit(run, scaler.transform(train[:, :-1]), (train[:, -1] > 0) * 1, None)
    labels = model.predict(run, fitted, scaler.transform(test[:, :-1])).values
    return np.mean(labels == (test[:, -1] > 0))


def test_iqp_kernel_matches_every_row_with_one_repeat():
    rows = [row for row in published("IQPKernelClassifier") if row[1]["repeats"] == 1]
    assert len(rows) == 10
    encoding = {"kind": "iqp", "repeats": 1}
    for dataset, chosen, expected in rows:
        found = accuracy(dataset, kind="fidelity_kernel", encoding=encoding, C=chosen["C"])
        assert found == pytest.approx(expected, abs=1e-4), dataset


def test_separable_kernel_matches_every_row():
    gaps = []
    for dataset, chosen, expected in published("SeparableKernelClassifier"):
        encoding = {"kind": "separable", "repeats": chosen["encoding_layers"]}
        found = accuracy(dataset, kind="fidelity_kernel", encoding=encoding, C=chosen["C"])
        gaps.append(found - expected)
    np.testing.assert_allclose(gaps, np.zeros(16), atol=1e-4)


def test_projected_kernel_matches_on_average():
    gaps = []
    for dataset, chosen, expected in published("ProjectedQuantumKernel"):
        evolution = {"repeats": chosen.pop("trotter_steps"), "time": chosen.pop("t")}
        for seed in range(2):
            encoding = {"kind": "heisenberg", "seed": seed, **evolution}
            found = accuracy(dataset, kind="projected_kernel", encoding=encoding, **chosen)
            gaps.append(found - expected)
    assert len(gaps) == 2 * 16
    assert abs(np.mean(gaps)) < 0.03
