"""The line that answers for each dataset on the first screen."""

from types import SimpleNamespace

import numpy as np
import pytest

from qmlbench.analysis.sentences import Answer
from qmlbench.report.overview import Line, line, summary

RESULTS = SimpleNamespace(
    controls=set(), label_unit="rows", finding=SimpleNamespace(best_model="c", best_error=0.3)
)
DEARER = {
    **{"model": "q", "rival": "c", "mode": "hardware", "basis": "modelled", "currency": "usd"},
    **{"target": 0.1, "headline": True, "verdict": "classical_cheaper", "withheld": None},
    **{"status": "reached", "cost": 50.0, "ratio": 40.0, "ratio_is": "estimate"},
    **{"low": 1.04, "high": 90.0, "crossover": "never", "crossover_share": 1.0},
}
PAYS = {"crossover": "after", "crossover_predictions": 2e3, "crossover_until": np.nan}
IN_ROWS = {"currency": "labels", "basis": "measured", "ratio": 0.5, "low": 0, "high": 0.8}


def said(*changes):
    cited = [SimpleNamespace(**DEARER | change) for change in changes]
    verdict, rest, _ = line(RESULTS, Answer("", [], cited))
    return (verdict + rest).replace("\N{NO-BREAK SPACE}", " ")


def test_it_gives_the_ratio_its_interval_and_the_crossover():
    assert said(PAYS | {"crossover_low": 1500, "crossover_high": 3000}) == (
        "Classical cheaper at error 0.100: q costs $50.00†, 40× as much as c (95%: 1.04 to 90); "
        "it pays after 2,000 predictions (95%: 1,500 to 3,000)."
    )


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (PAYS | {"crossover_share": 0.6}, "it pays after 2,000 predictions (not firm)."),
        ({"status": "not_reached", "ratio_is": "at_least"}, "costs > $50.00†, ≥ 40× as much"),
        ({"ratio_is": "unknown"}, "$50.00†; the 95% interval of its ratio to c is 1.04 to 90;"),
        ({"verdict": "inconclusive", "withheld": "holm"}, "at error 0.100, after correction:"),
        ({"verdict": "inconclusive", "withheld": "few_rows"}, "c (too few rows for an interval)"),
        ({"verdict": "only_quantum_reached", "reached_share": 0.7}, "error 0.100 (not firm):"),
        ({"verdict": "neither_reached"}, "reached error 0.100: the best model, c, has 0.300."),
        (
            IN_ROWS | {"verdict": "quantum_cheaper", "mode": "simulation"},
            "Simulation cheaper in rows at error 0.100: q (exact) needs 50 rows, 0.5× as many as c "
            "(95%: up to 0.8).",
        ),
    ],
)
def test_no_caveat_is_lost_to_brevity(change, words):
    assert words in said(change)


def test_a_looser_target_is_called_uncorrected():
    text = said({"verdict": "neither_reached"}, {"target": 0.2, "headline": False})
    assert text.startswith("Neither reached error 0.100. Classical cheaper at error 0.200, uncorr")


def test_the_summary_counts_datasets():
    lines = [Line("", "Nothing was learned.", control=True), *[Line("Inconclusive", "")] * 2]
    assert summary(lines).endswith(": 2 inconclusive, 1 with no verdict (1 control).")
