"""How a family of datasets gets harder with width."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from qmlbench.report.canvas import Chart
from qmlbench.report.charts.common import by_mode, cost_scale, error_scale, tried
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
    for variant, rows in by_mode(points):
        yield Curves(
            name=f"error_against_width{variant.suffix}",
            title=f"Error against {x.label.lower()}{variant.title}",
            caption="Each model at its largest budget. Means with 95% intervals.",
            points=rows,
            symbols=results.symbols,
            x=x,
            y=error_scale(results),
        )


def labels_against_width(results: Results) -> Iterator[Chart]:
    matched = results.headline("matched", "labels")
    if matched.empty:
        return
    # Bounds and open intervals would fill the figure with lines that are no measurement.
    reached = matched.status == "reached"
    drawn = reached & np.isfinite(matched.high) & (matched.low > 1)  # no model can use fewer
    ends = matched[["low", "high"]].where(drawn)
    points, x = _with_width(
        results, matched.assign(y=matched.cost, joined=reached, open=reached & ~drawn, **ends)
    )
    target = "the" if matched.target.nunique() == 1 else "each width’s own"
    for variant, rows in by_mode(points):
        left_out = " A point with neither bar nor arrow is uncertain: its interval has an open end."
        yield Curves(
            name=f"labels_against_width{variant.suffix}",
            title=f"{results.label_unit.capitalize()} at matched error{variant.title}",
            caption=f"At {target} headline target, with 95% intervals."
            + left_out * bool(rows.open.any()),
            points=rows,
            symbols=results.symbols,
            x=x,
            y=cost_scale(results, "labels", rows),
            spread=0.1,
        )
