"""How error falls on one dataset: with training data, with shots and during a fit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from qmlbench.report.canvas import Chart
from qmlbench.report.charts.common import by_mode, error_rules, error_scale, training_scale, tried
from qmlbench.report.plots import Curves, Rows, trace
from qmlbench.report.results import CURVE, Results, largest
from qmlbench.report.scale import Scale
from qmlbench.report.style import Symbol

LOSS_POINTS = 80  # of a curve; more would only add ink and bytes
FLOOR = Symbol("finite-sample floor", "#dfe3ea", "o", dashes=(), width=5.5)
_OTHER_ERRORS = {
    "single_shot_error": ("thresholded_error", "Thresholded and single-shot error", "single-shot"),
    "worst_error": ("test_error", "Average and worst-case error", "worst-case"),
}


@dataclass(kw_only=True)
class LearningCurves(Curves):
    floor: pd.Series  # a generator's, by training size

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.floor):
            self.extra = [FLOOR]
            self.y = self.y._replace(include=self.floor.to_numpy())
            self.caption += (
                " The grey band is the finite-sample floor: the error of a histogram of that "
                "many perfect samples. A model that smooths can do better."
            )

    def draw(self, axes: Axes) -> None:
        super().draw(axes)
        trace(axes, FLOOR, self.floor.index, self.floor, zorder=0.9)


def learning_curves(results: Results) -> Iterator[Chart]:
    floor = results["distributions"].groupby("train_size").floor.mean().dropna()
    if results.matched_on_mmd:
        floor = floor[:0]  # it is a total variation
    for variant, rows in by_mode(largest(results.budgets(), "shots")):
        most = " Each model is at its largest shot count." * bool(rows.shots.notna().any())
        yield LearningCurves(
            name=f"learning_curves{variant.suffix}",
            title=f"Learning curves{variant.title}",
            caption=f"Means over replicates with 95% intervals.{most}",
            floor=floor,
            points=rows.assign(x=rows.cost_train).sort_values("x"),
            symbols=results.symbols,
            x=training_scale(results, rows),
            y=error_scale(results),
            rules=error_rules(results),
        )


def worst_case_curves(results: Results) -> Iterator[Chart]:
    by = [*CURVE, "train_size", "shots"]
    worst = results["scores"].groupby(by, dropna=False).worst_error.mean().dropna().reset_index()
    rows = largest(results.budgets(), "shots").merge(worst, on=by)
    if len(rows):
        yield Curves(
            name="worst_case_curves",
            title="Learning curves, worst case",
            caption="The error on the hardest inputs, where the other curves show the average "
            "over inputs. Means over replicates.",
            points=rows[CURVE].assign(x=rows.cost_train, y=rows.worst_error).sort_values("x"),
            symbols=results.symbols,
            x=training_scale(results, rows),
            y=Scale("Worst-case error (fraction wrong)"),
        )


def error_against_shots(results: Results) -> Iterator[Chart]:
    rows = largest(results.budgets(), "train_size")
    sampled = rows.dropna(subset="shots")  # classical learners of quantum data take shots too
    rows = rows[rows.model.isin(sampled.model)]
    if rows.shots.nunique(dropna=False) < 2:
        return
    fewest, most = sampled.shots.min(), sampled.shots.max()
    exact = most * max(2, (most / fewest) ** 0.4)  # where exact runs stand on the axis
    x = rows.shots.fillna(exact)
    yield Curves(
        name="error_against_shots",
        title="Error against shots",
        caption="Each model at its largest training size, tuned anew at each shot count. Means "
        "with 95% intervals.",
        points=rows.assign(x=x, mode=rows["mode"].replace("simulation", "hardware")).sort_values(
            "x"
        ),
        symbols=results.symbols,
        x=tried("Shots per circuit", x)._replace(names={exact: "exact"}),
        y=error_scale(results),
        rules=error_rules(results, guessing=False),
    )


def loss_curves(results: Results) -> Iterator[Chart]:
    rows = results["losses"]
    rows = largest(rows[(rows.replicate == 0) & np.isfinite(rows.loss)], "train_size", "shots")
    if rows.empty:
        return
    by = [*CURVE, "restart"]
    steps = rows.groupby(by, sort=False).step
    window = steps.cumcount() // np.ceil(steps.transform("size") / LOSS_POINTS)
    points = (
        rows.groupby([*by, window.rename("window")], sort=False)
        .agg(x=("step", "mean"), y=("loss", "mean"), flags=("flags", "first"))
        .reset_index()
    )
    ends = ~points.duplicated(by, keep="last")
    limited = ends & points["flags"].map(lambda flags: flags is not None and "step_limit" in flags)
    yield Curves(
        name="losses",
        title="Training loss",
        caption="The winning trial at the largest budget, in the first replicate, with a line for "
        "each restart. Long curves are averaged over neighbouring steps. Each model has its own "
        "loss, so compare shapes and not heights."
        + (" An upright bar marks a fit that hit its step limit." if limited.any() else ""),
        points=points.assign(part=points.restart, marked=ends, limited=limited),
        symbols=results.symbols,
        x=Scale("Optimiser step"),
        y=Scale("Training loss", log=points.y.min() > 0 and points.y.max() > 30 * points.y.min()),
    )


def other_errors(results: Results) -> Iterator[Chart]:
    runs = largest(results["scores"], "train_size", "shots")
    for column, (usual, title, kind) in _OTHER_ERRORS.items():
        means = runs.groupby(CURVE, sort=False)[[usual, column]].mean().dropna().reset_index()
        means = means[means[usual] != means[column]]
        if len(means):
            yield Rows(
                name=column,
                title=title,
                caption=f"Means over replicates at each model's largest budget. The upright bar "
                f"is the {kind} error.",
                points=means.assign(x=means[usual], other=means[column]),
                symbols=results.symbols,
                x=Scale("Test error (fraction wrong)", include=[0]),
                other=Symbol(f"{kind} error", marker="|"),
            )
