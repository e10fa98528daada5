"""Why quantum models learn or fail to: on one dataset, and against qubits over a family."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from qmlbench.report.canvas import Chart
from qmlbench.report.charts.common import tried
from qmlbench.report.plots import Curves, Rows
from qmlbench.report.results import CURVE, Results, largest
from qmlbench.report.scale import Scale
from qmlbench.report.style import Symbol

MEANS = "Means over replicates, for the winning trials at each model's largest budget."


class Diagnostic(NamedTuple):
    title: str
    scale: Scale
    meaning: str
    beside: str = ""  # a second diagnostic, in the same unit, to read it against


DIAGNOSTICS = {
    "kernel_variance": Diagnostic(
        "Concentration",
        Scale("Variance of kernel entries", log=True),
        "A kernel whose off-diagonal entries vary less than their shot noise has concentrated.",
        beside="shot_variance",
    ),
    "shots_to_resolve": Diagnostic(
        "Shots needed",
        Scale("Shots to resolve the kernel", log=True),
        "With fewer shots, shot noise exceeds the variance between kernel entries.",
    ),
    "effective_rank": Diagnostic(
        "Effective rank",
        Scale("Rank of the Gram matrix", log=True),
        "It is 1 if all rows look alike, and the number of rows if none do.",
    ),
    "geometric_difference": Diagnostic(
        "Distance from classical kernels",
        Scale("Geometric difference, g", log=True, include=[1]),
        "Near 1, a classical kernel learns whatever the quantum one does.",
    ),
    "alignment": Diagnostic(
        "Kernel–target alignment",
        Scale("Alignment (cosine)", include=[0]),
        "It is 1 for a kernel that equals the labels' own.",
    ),
    "error_floor": Diagnostic(
        "Classes merged by the encoding",
        Scale("Error floor (fraction wrong)", include=[0]),
        "No classifier can do better on these rows, as some with different labels share a state.",
    ),
    "gradient_variance": Diagnostic(
        "Gradient variance",
        Scale("Variance over random starts", log=True),
        "Where it falls exponentially with qubits, there is a barren plateau.",
    ),
    "generalisation_gap": Diagnostic(
        "Generalisation gap",
        Scale("Test minus training error", include=[0]),
        "Theory has it grow as √(T ln(eMT)/m), for T trained gates used M times and m training "
        "rows. That is a scale, not a bound.",
        beside="generalisation_scale",
    ),
}
# On a single dataset the others are clear enough from the table.
_ON_ONE_DATASET = ("kernel_variance", "geometric_difference", "error_floor", "generalisation_gap")


def diagnostic_means(results: Results) -> pd.DataFrame:
    """One row per curve at its largest budget, with a column for each diagnostic."""
    rows = largest(results["diagnostics"], "train_size", "shots")
    runs = largest(results["scores"], "train_size", "shots")
    runs = runs.merge(rows.loc[rows.name == "generalisation_scale", CURVE].drop_duplicates())
    gaps = runs[CURVE].assign(name="generalisation_gap", value=runs.test_error - runs.train_error)
    return pd.concat([rows, gaps]).pivot_table("value", CURVE, "name", sort=False).reset_index()


def _drawable(means: pd.DataFrame, name: str) -> pd.DataFrame:
    values = means.get(name, pd.Series(np.nan, means.index))
    rows = np.isfinite(values) & ((values > 0) | (not DIAGNOSTICS[name].scale.log))
    return means[rows & values[rows].any()]  # all zeros make no figure


def on_one_dataset(results: Results) -> Iterator[Chart]:
    means = diagnostic_means(results)
    for name in _ON_ONE_DATASET:
        title, scale, meaning, beside = DIAGNOSTICS[name]
        if len(rows := _drawable(means, name)):
            paired, words = beside in rows and rows[beside].any(), beside.replace("_", " ")
            bar = f" The upright bar is the {words}." if paired else ""
            yield Rows(
                name=name,
                title=title,
                caption=f"{meaning}{bar} {MEANS}",
                points=rows.assign(x=rows[name], other=rows.get(beside, np.nan)),
                symbols=results.symbols,
                x=scale,
                other=Symbol(words, marker="|") if paired else None,
            )


def against_qubits(results: Results) -> Iterator[Chart]:
    means = diagnostic_means(results)
    if "qubits" not in means:
        return
    for name, (title, scale, meaning, _) in DIAGNOSTICS.items():
        if len(rows := _drawable(means.dropna(subset="qubits"), name)):
            yield Curves(
                name=f"{name}_against_qubits",
                title=title,
                caption=f"{meaning} {MEANS}",
                points=rows.assign(x=rows.qubits, y=rows[name]).sort_values("x"),
                symbols=results.symbols,
                x=tried("Qubits", rows.qubits.round(), log=False),
                y=scale,
            )
