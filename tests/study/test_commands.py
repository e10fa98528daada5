import numpy as np
import pandas as pd

from qmlbench.cli import main
from qmlbench.study.schema import load_study


def test_init_takes_the_fix_that_its_error_asks_for(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"])
    table = table.assign(a=["unknown", *table.a[1:]], y=["u", "v"] * 30)
    table.to_csv("my.csv", index=False)
    init = ["init", "new/study.yaml", "--data", "my.csv", "--label", "y"]
    assert main(init) == 2
    assert "--missing" in capsys.readouterr().err
    assert main([*init, "--missing", "unknown", "--drop", "b"]) == 0
    study = load_study("new/study.yaml")
    data = study.dataset("my").load(0, 16)
    assert data.columns == ("a",) and np.isnan(data.X).sum() == 1
    assert study.settings.parity_margin == "auto"


def test_a_mistyped_shipped_study_is_suggested(capsys):
    assert main(["plan", "contrls"]) == 2
    assert "Did you mean 'controls'?" in capsys.readouterr().err
