"""The main table as CSV and LaTeX."""

import csv
import re
import shutil
import subprocess

import pandas as pd
import pytest

from qmlbench.analysis.wording import money
from qmlbench.report.exports import latex_text
from tests.report.studies import ODD_DATASET, ODD_MODELS


def test_the_csv_holds_the_headline_rows_unrounded(full):
    folder, tables = full
    keys = ["model", "mode", "currency"]
    saved = pd.read_csv(folder / "tables/main.csv").set_index(keys)
    matched, verdicts = (
        tables[t].query("headline").set_index(keys) for t in ("matched", "verdicts")
    )
    assert sorted(saved.index) == sorted(matched.index)
    for column in ("cost", "low", "high"):
        assert saved[column][matched.index].tolist() == pytest.approx(matched[column].tolist())
    assert saved.ratio_low[verdicts.index].tolist() == pytest.approx(verdicts.low.tolist())
    assert saved.verdict[verdicts.index].tolist() == verdicts.verdict.tolist()


def test_no_csv_cell_is_a_formula(odd):
    with (odd / "tables/main.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    guarded = {f"'{name}" if name[0] in "=@" else name for name in ODD_MODELS}
    assert {row["model"] for row in rows} == guarded
    assert {row["dataset"] for row in rows} == {ODD_DATASET}


def test_latex_marks_bounds_and_modelled_costs(full):
    lines = (full[0] / "tables/main.tex").read_text(encoding="utf-8").splitlines()
    slow = next(line for line in lines if line.startswith("slow &"))
    assert slow.startswith(r"slow & \textgreater{} \$10,100$^\dagger$ & ")
    assert "dagger" not in next(line for line in lines if line.startswith("svm &"))


def test_latex_needs_no_unicode_for_tiny_costs():
    assert latex_text(money(2e-7)) == r"\$2$\times$10\textsuperscript{$-$}\textsuperscript{7}"


def test_names_add_no_latex_cell_or_command(odd):
    text = (odd / "tables/main.tex").read_text(encoding="utf-8")
    assert r"\$\textbackslash{}frac\{a\$ \& 5\% \_b\_ \textasciitilde{}\textasciicircum{}\#" in text
    rows = [line for line in text.splitlines() if " & " in line]
    assert len(rows) == 1 + 2 * len(ODD_MODELS)
    assert {len(re.findall(r"(?<!\\)&", row)) for row in rows} == {4}


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles(odd, tmp_path):
    shutil.copy(odd / "tables/main.tex", tmp_path)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}"
        r"\begin{document}\input{main}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=120)
    assert done.returncode == 0, done.stdout.decode(errors="replace")
