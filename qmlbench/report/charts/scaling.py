"""How a family of datasets gets harder with width."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from qmlbench.report.canvas import Chart
from qmlbench.report.charts.common import cost_scale, error_scale, tried
from qmlbench.report.plots import Curves
from qmlbench.report.results import CURVE, Results, largest
from qmlbench.report.scale import Scale

# Each diagnostic's title, axis label and meaning.
_DIAGNOSTICS = {
    "kernel_variance": (
        "Concentration",
        "Variance of off-diagonal entries",
        "A straight fall is exponential concentration.",
    ),
    "shots_to_resolve": (
        "Shots needed",
        "Shots to resolve the kernel",
        "With fewer shots, shot noise exceeds the variance between kernel entries.",
    ),
    "effective_rank": (
        "Effective rank",
        "Effective rank of the Gram matrix",
        "It is 1 if all rows look alike, and the number of rows if none do.",
    ),
    "geometric_difference": (
        "Distance from classical kernels",
        "Geometric difference, g",
        "Near 1, a classical kernel learns whatever the quantum one does.",
    ),
    "gradient_variance": (
        "Gradient variance",
        "Gradient variance over random starts",
        "A straight fall is a barren plateau.",
    ),
}


def _with_width(results: Results, rows: pd.DataFrame) -> tuple[pd.DataFrame, Scale]:
    """`rows` with their dataset's width as `x`, and its axis."""
    widths = results["datasets"].set_index("dataset").features
    label = "Qubits" if results.label_unit != "rows" else "Features"
    rows = rows.assign(x=rows.dataset.map(widths)).sort_values("x")
    return rows, tried(label, widths, log=False)


def error_against_width(results: Results) -> Iterator[Chart]:
    points, x = _with_width(results, largest(results.budgets(), "train_size", "shots"))
    yield Curves(
        name="error_against_width",
        title=f"Error against {x.label.lower()}",
        caption="Each model at its largest budget. Means with 95% intervals.",
        points=points,
        symbols=results.symbols,
        x=x,
        y=error_scale(results, points.y),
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


def diagnostics_against_qubits(results: Results) -> Iterator[Chart]:
    means = diagnostic_means(results)
    for name, (title, label, meaning) in _DIAGNOSTICS.items():
        if name not in means or "qubits" not in means:
            continue
        rows = means[np.isfinite(means[name]) & (means[name] > 0) & means.qubits.notna()]
        if len(rows):
            yield Curves(
                name=f"{name}_against_qubits",
                title=title,
                caption=f"{meaning} Means over replicates, for the winning trials at the largest "
                "budget.",
                points=rows.assign(x=rows.qubits, y=rows[name]).sort_values("x"),
                symbols=results.symbols,
                x=tried("Qubits", rows.qubits.round(), log=False),
                y=Scale(label, log=True),
            )


def diagnostic_means(results: Results) -> pd.DataFrame:
    """One row per curve at its largest budget, with a column for each diagnostic."""
    rows = largest(results["diagnostics"], "train_size", "shots")
    return rows.pivot_table("value", CURVE, "name", sort=False).reset_index()
