"""What several figures share: axes, reference lines and the split by mode."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from qmlbench.analysis.wording import counted
from qmlbench.report.plots import Rule
from qmlbench.report.results import Results
from qmlbench.report.scale import Scale, widest_gap
from qmlbench.report.style import GUESSING, TARGET


class Variant(NamedTuple):
    """What tells a figure of runs with shots from its twin of exact runs."""

    suffix: str = ""  # of the file name
    title: str = ""


_VARIANTS = {
    "hardware": Variant("_shots", ", with shots"),
    "simulation": Variant("_exact", ", exact"),
}


def by_mode(rows: pd.DataFrame) -> Iterator[tuple[Variant, pd.DataFrame]]:
    """Runs with shots and exact runs get a figure each, beside the classical models."""
    for mode in [mode for mode in _VARIANTS if mode in set(rows["mode"])] or ["classical"]:
        yield _VARIANTS.get(mode, Variant()), rows[rows["mode"].isin([mode, "classical"])]


def error_scale(results: Results) -> Scale:
    """Capped, as one diverged regression would flatten every other curve."""
    return Scale(results.error_name, ceiling=np.fmax(2, 2 * results.about.constant_error))


def error_rules(results: Results, *, guessing: bool = True) -> list[Rule]:
    levels = {GUESSING: results.about.constant_error if guessing else np.nan}
    levels[TARGET] = results.finding.target
    return [Rule(symbol, "y", level) for symbol, level in levels.items() if pd.notna(level)]


def cost_scale(results: Results, currency: str, rows: pd.DataFrame) -> Scale:
    """Hardware and CPU costs lie many powers of ten apart, so the void between is compressed."""
    work = counted(results.finding.predictions, "prediction")
    if currency == "labels":
        # Predicting on a quantum state uses up copies of it.
        use = f"Data with {work}" if rows.cost_predict.any() else "Training data"
        return Scale(f"{use} ({results.label_unit})", log=True)
    label = f"Cost with {work} ($)"
    return Scale(label, log=True, gap=widest_gap(rows.cost, rows.low, rows.high))


def tried(label: str, values: pd.Series, *, log: bool = True) -> Scale:
    """An axis ticked at the values that the study tried."""
    return Scale(label, log=log, ticks=sorted(set(values)))


def training_scale(results: Results, rows: pd.DataFrame) -> Scale:
    return tried(f"Training data ({results.label_unit})", rows.cost_train.round())
