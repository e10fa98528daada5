"""How often the verdict rule is right on studies whose truth is known.

`python -m tests.analysis.calibration` prints the table in docs/method.md.
"""

import pandas as pd

from qmlbench.analysis.compare import compare
from tests.analysis.simulated import Learner, simulate, small_table

LEARNERS = [
    Learner("rival"),
    Learner("equal", "simulation"),
    Learner("twice", "simulation", speed=2),
]


def _label_verdicts(studies, target):
    found = (compare(**raw, targets=[target], seed=seed) for seed, raw in enumerate(studies))
    return pd.concat(tables["verdicts"].query("currency == 'labels'") for tables in found)


def _excludes(verdicts, ratio):
    """By the interval itself, before Holm's correction makes a claim rarer still."""
    return ((verdicts.low > ratio) | (verdicts.high < ratio)).mean()


def rates(studies, **design):
    verdicts = _label_verdicts((simulate(LEARNERS, seed=s, **design) for s in range(studies)), 0.18)
    equal, twice = (verdicts[verdicts.model == name] for name in ("equal", "twice"))
    return {
        "called different": _excludes(equal, 1),
        "covered": 1 - _excludes(twice, 0.5),
        "twofold found": (twice.high < 1).mean(),
        "after Holm": (twice.verdict == "quantum_cheaper").mean(),
    }


def small_table_rates(studies, **design):
    verdicts = _label_verdicts((small_table(seed, **design) for seed in range(studies)), 0.22)
    return {
        "called different": _excludes(verdicts, 1),
        "error difference covered": ((verdicts.error_low <= 0) & (verdicts.error_high >= 0)).mean(),
    }


def parity_rates(studies, parity_margin, **design):
    """With `targets: auto`, beside a model that errs like the rival at 10^10 times the price."""
    learners = [*LEARNERS[:2], Learner("dear", "hardware", usd_per_label=1e10, shots=(100,))]
    found = (
        compare(**simulate(learners, seed=seed, **design), parity_margin=parity_margin, seed=seed)
        for seed in range(studies)
    )
    verdicts = pd.concat(t["verdicts"].query("headline and currency == 'usd'") for t in found)
    equal, dear = (verdicts[verdicts.model == name] for name in ("equal", "dear"))
    return {
        "called different": _excludes(equal, 1),
        "covered": 1 - _excludes(dear, 1e10),
        "dearer found": (dear.verdict == "classical_cheaper").mean(),
    }


if __name__ == "__main__":
    for replicates, luck in [(10, 0.15), (5, 0.15), (5, 0.4), (2, 0.4)]:
        print(replicates, luck, pd.Series(rates(200, replicates=replicates, luck=luck)).to_dict())
    for replicates in (2, 5, 10):
        print(replicates, pd.Series(small_table_rates(200, replicates=replicates)).to_dict())
    for rows, val_rows in [(170, 114), (1000, 200)]:
        for margin in (0.02, "auto"):
            found = parity_rates(200, margin, rows=rows, val_rows=val_rows)
            print(rows, margin, pd.Series(found).to_dict())
