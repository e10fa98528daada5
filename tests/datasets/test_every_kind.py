"""What the pipeline relies on, for every registered kind."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from qmlbench.datasets import DATASETS, Data, prepare, split

SETTINGS = {
    "file": {"path": Path(__file__).parents[2] / "data/breast_cancer.csv", "label": "diagnosis"},
    "python": {"function": "sklearn.datasets:load_wine", "arguments": {"return_X_y": True}},
    "bit_file": {"path": Path(__file__).with_name("bits.txt")},
    "engineered": {"features": 2, "test_rows": 20, "validation_rows": 20},
}


@pytest.mark.parametrize("kind", DATASETS.homes)
def test_a_kind_loads_saves_and_splits(kind, tmp_path):
    spec = DATASETS.parse({"kind": kind, **SETTINGS.get(kind, {})})
    assert DATASETS.parse(spec.model_dump(mode="json")) == spec
    assert all(f.description for name, f in type(spec).model_fields.items() if name != "kind")

    spec.load(3, 16).save(tmp_path / "data.npz")
    data, saved = spec.load(3, 64), Data.load(tmp_path / "data.npz")
    np.testing.assert_equal(vars(saved), vars(data))

    rows = split(data, 3, 0)
    assert (len(rows.train), len(rows.test)) == (data.max_train_size, data.test_rows)
    assert len(np.unique(np.concatenate(rows))) == sum(map(len, rows))
    if data.task in ("classification", "regression"):  # other tasks hand out no features
        X = prepare(data, rows.train[:16], "angles")(rows.test)
        assert X.shape == (data.test_rows, data.features)
        assert np.isfinite(X).all()
    if data.classes:
        assert set(data.y[rows.train[: len(data.classes)]]) == set(range(len(data.classes)))


def test_settings_and_csv_files_need_no_slow_import():
    code = f"""
import sys
from qmlbench.datasets import DATASETS
for kind in DATASETS.homes:
    DATASETS[kind]
DATASETS.parse(dict(kind="file", path={str(SETTINGS["file"]["path"])!r})).load(0, 16)
print(*{{"sklearn", "pandas", "qiskit", "numba", "scipy", "pyarrow"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
