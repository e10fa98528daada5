"""Figures as the cells of a table. A bound always carries its sign."""

from math import isfinite, isnan
from typing import Any

from qmlbench.analysis.wording import error, factor, money, number, scientific, span

BLANK = "–"
_STATUS_SIGNS = {"reached": "", "at_most": "≤ ", "not_reached": "> "}
_RATIO_SIGNS = {"estimate": "", "at_least": "≥ ", "at_most": "≤ "}


def amount(value: float, currency: str = "") -> str:
    """With no currency it is a ratio."""
    if not currency:
        return factor(value)
    return money(value) if currency == "usd" else number(value, 3 if value >= 10 else 2)


def model(row: Any) -> str:
    return row.model + " (exact)" * (row.mode == "simulation")


def dagger(row: Any) -> str:
    return "†" * (row.basis == "modelled")


def cost(row: Any) -> str:
    return f"{_STATUS_SIGNS[row.status]}{amount(row.cost, row.currency)}{dagger(row)}"


def interval(low: float, high: float, currency: str = "") -> str:
    """Of a cost or a ratio, whose open ends are 0 and infinity."""
    return span(low, high, lambda end: amount(end, currency)) or "unbounded"


def ratio(row: Any) -> str:
    """Empty where two bounds say nothing about it."""
    if row.ratio_is not in _RATIO_SIGNS or not isfinite(row.ratio):
        return ""
    return f"{_RATIO_SIGNS[row.ratio_is]}{amount(row.ratio)}×"


def crossover(row: Any) -> str:
    if row.crossover in ("after", "before"):
        return f"{row.crossover} {number(row.crossover_predictions)}"
    return row.crossover if row.crossover in ("always", "never") else BLANK


def rate(value: float) -> str:
    return BLANK if isnan(value) else error(value)


def figure(value: float) -> str:
    if isnan(value):
        return BLANK
    return (scientific(value) if 0 < abs(value) < 1e-4 else number(value, 3)).replace("-", "−")


def budget(train_size: float, shots: float) -> str:
    if isnan(train_size):
        return BLANK
    return f"{train_size:,.0f}" + ("" if isnan(shots) else f" with {shots:,.0f} shots")
