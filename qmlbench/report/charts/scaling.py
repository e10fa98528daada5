"""How a family of datasets gets harder with width."""

from collections.abc import Iterator

import pandas as pd

from qmlbench.report.canvas import Chart
from qmlbench.report.charts.common import cost_scale, error_scale, tried
from qmlbench.report.plots import Curves
from qmlbench.report.results import Results, largest
from qmlbench.report.scale import Scale


def _with_width(results: Results, rows: pd.DataFrame) -> tuple[pd.DataFrame, Scale]:
    """`rows` with their dataset's width as `x`, and its axis."""
    widths = results["datasets"].set_index("dataset").features
    label = "Qubits" if results.label_unit != "rows" else "Features"
    rows = rows.assign(x=rows.dataset.map(widths)).sort_values("x")
    return rows, tried(label, widths, log=False)


def error_against_width(results: Results) -> Iterator[Chart]:
    if results.label_unit == "copies":  # each learner has its own range of budgets
        return
    points, x = _with_width(results, largest(results.budgets(), "train_size", "shots"))
    yield Curves(
        name="error_against_width",
        title=f"Error against {x.label.lower()}",
        caption="Each model at its largest budget. Means with 95% intervals.",
        points=points,
        symbols=results.symbols,
        x=x,
        y=error_scale(results),
    )


def labels_against_width(results: Results) -> Iterator[Chart]:
    rows = results.headline("matched", "labels")
    if len(rows):
        points, x = _with_width(results, rows.assign(y=rows.cost))
        same = rows.target.nunique() == 1
        yield Curves(
            name="labels_against_width",
            title=f"{results.label_unit.capitalize()} at matched error",
            caption=f"At {'the' if same else 'each width’s own'} headline target, with 95% "
            "intervals. Arrows mark bounds: up if the target was not reached, down if the first "
            "budget passed.",
            points=points,
            symbols=results.symbols,
            x=x,
            y=cost_scale(results, "labels", rows),
        )
