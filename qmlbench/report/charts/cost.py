"""What each model costs on one dataset."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from qmlbench.analysis.wording import error
from qmlbench.report.canvas import Chart
from qmlbench.report.charts.common import cost_scale, error_rules, error_scale
from qmlbench.report.plots import Curves, Rows, Rule, trace
from qmlbench.report.results import CURVE, Results
from qmlbench.report.scale import Scale
from qmlbench.report.style import GREY, MODES, Symbol

ENVELOPE = Symbol("cheapest of its kind", "#dfe3ea", dashes=(), width=5.5)
CROSSOVER = Symbol("crossover", marker="|", size=7)
RIVAL = Symbol("", GREY, dashes=(), width=0.8)


def matched_costs(results: Results) -> Iterator[Chart]:
    for currency, what in (("usd", "Dollars"), ("labels", results.label_unit.capitalize())):
        rows = results.headline("matched", currency)
        if len(rows := rows[rows.cost > 0]):
            yield Rows(
                name=f"matched_{currency}",
                title=f"{what} to reach error {error(results.finding.target)}",
                caption="Bars are 95% intervals.",
                points=rows.assign(x=rows.cost),
                symbols=results.symbols,
                x=cost_scale(results, currency, rows),
            )


def error_against_cost(results: Results) -> Iterator[Chart]:
    rows = results["budgets"]
    rows = rows[(rows.currency == "usd") & rows.frontier & (rows.cost > 0)]
    if len(rows):
        points = rows.assign(x=rows.cost, x_low=rows.low, x_high=rows.high, y=rows.test_error)
        yield Curves(
            name="error_against_cost",
            title="Error against cost",
            caption="The budgets whose validation error is the lowest at their cost or less, with "
            "95% intervals. Hollow points are modelled device prices; filled ones are CPU time.",
            points=points.assign(low=rows.error_low, high=rows.error_high).sort_values("x"),
            symbols=results.symbols,
            x=cost_scale(results, "usd", rows),
            y=error_scale(results),
            rules=error_rules(results),
        )


@dataclass(kw_only=True)
class Envelopes(Curves):
    def draw(self, axes: Axes) -> None:
        super().draw(axes)
        for _, rows in self.points[self.points.cheapest].sort_values("x").groupby("mode"):
            trace(axes, ENVELOPE, rows.x, rows.y, zorder=0.9)


def cost_against_predictions(results: Results) -> Iterator[Chart]:
    rows = results["envelopes"]
    if not len(rows := rows[rows.cost > 0]):
        return
    bases = results.headline("matched", "usd")[[*CURVE, "basis"]]
    rows = rows.merge(bases, on=CURVE)
    curves = rows.groupby(CURVE, sort=False)
    # Markers are staggered, as the curves of similar models lie on top of each other.
    period = curves.size().max() // 2 + 1
    marked = (curves.cumcount() + 7 * curves.ngroup()) % period == period // 2
    crossings = results.headline("verdicts", "usd").dropna(subset="crossover_predictions")
    rules = [
        Rule(
            results.symbols[row.model]._replace(label="", marker="", dashes=MODES[row.mode].dashes),
            "x",
            row.crossover_predictions,
            row.crossover_low,
            row.crossover_high,
        )
        for row in crossings.itertuples()
        if 1 <= row.crossover_predictions < np.inf
    ]
    caption = f"Training plus A predictions, at error {error(results.finding.target)}."
    extra = []
    if rows.cheapest.any():
        caption += " A grey band follows the cheapest model of each kind."
        extra.append(ENVELOPE)
    if rules:
        caption += (
            " A vertical line marks where the curve drawn like it crosses the cheapest classical "
            "one, with its 95% interval shaded if the resamples agree that it does."
        )
        extra.append(CROSSOVER)
    yield Envelopes(
        name="cost_against_predictions",
        title="Total cost as predictions add up",
        caption=caption,
        points=rows.assign(x=rows.predictions, y=rows.cost, marked=marked),
        symbols=results.symbols,
        x=Scale("Predictions, A", log=True),
        y=Scale("Total cost, C(A) ($)", log=True),
        rules=rules,
        extra=extra,
    )


def error_differences(results: Results) -> Iterator[Chart]:
    rows = results.headline("verdicts", "labels").dropna(subset="error_difference")
    if len(rows):
        yield Rows(
            name="error_difference",
            title=f"Error difference from {rows.error_rival.iloc[0]}",
            caption="Each quantum model's test error minus that of the classical model with the "
            "lowest validation error, both at their best budgets, with paired 95% intervals. "
            "Left of zero, the quantum model is the more accurate.",
            points=rows[CURVE].assign(
                x=rows.error_difference, low=rows.error_low, high=rows.error_high
            ),
            symbols=results.symbols,
            x=Scale(f"Difference in {results.error_name[0].lower()}{results.error_name[1:]}"),
            rules=[Rule(RIVAL, "x", 0.0)],
        )
