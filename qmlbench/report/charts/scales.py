"""The axes and reference lines that several figures share."""

import pandas as pd

from qmlbench.report.canvas import Scale
from qmlbench.report.plots import Rule
from qmlbench.report.results import Results
from qmlbench.report.style import GUESSING, TARGET


def error_scale(results: Results, errors: pd.Series) -> Scale:
    """Logarithmic only where a diverged regression would flatten every other curve."""
    if errors.max() > 2:
        return Scale(results.error_name, log=True)
    return Scale(results.error_name, include=[0])


def error_rules(results: Results) -> list[Rule]:
    levels = {GUESSING: results.about.constant_error, TARGET: results.finding.target}
    return [Rule(symbol, "y", level) for symbol, level in levels.items() if pd.notna(level)]


def cost_scale(results: Results, currency: str) -> Scale:
    if currency == "labels":
        return Scale(f"Training data ({results.label_unit})", log=True)
    return Scale(f"Cost with {results.finding.predictions:,} predictions ($)", log=True)


def tried(label: str, values: pd.Series, *, log: bool = True) -> Scale:
    """An axis ticked at the values that the study tried."""
    return Scale(label, log=log, ticks=sorted(set(values)))
