"""The page's tables. Each function yields those that the results support."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from qmlbench.analysis.claims import verdict_label
from qmlbench.analysis.wording import counted, error
from qmlbench.report import cells
from qmlbench.report.charts.diagnostics import MEANS, diagnostic_means
from qmlbench.report.exports import costs_and_verdicts
from qmlbench.report.results import CURVE, Results, largest
from qmlbench.report.verdict_grid import Cell

MOST_CLASSES = 20
_COSTS = (
    "> marks a target that was not reached at the largest cost tried, ≤ one that the first "
    "budget already passed, and † a cost that is modelled and not measured."
)
_RATIO = " The ratio is the cost over the cheapest classical model's."
_UNCORRECTED = f"{_RATIO} These verdicts are not corrected for multiple comparisons."
_RATIOS = {"usd": _RATIO, "labels": _RATIO, "seconds": _UNCORRECTED}
_METRICS = {
    "train_error": "Training",
    "val_error": "Validation",
    "test_error": "Test",
    "thresholded_error": "Thresholded",
    "single_shot_error": "Single-shot",
    "balanced_error": "Balanced",
    "worst_error": "Worst case",
    "brier": "Brier score",
    "calibration_error": "Calibration",
    "mmd": "MMD²",
    "log_loss": "Log loss",
    "valid_unseen": "Valid and unseen",
}


class Who(NamedTuple):
    """A cell that names a model."""

    model: str
    mode: str = ""


class Listing(NamedTuple):
    title: str
    note: str
    columns: list[str]
    rows: list[list[Any]]  # each cell is text, a `Who` or a verdict's `Cell`
    prose: bool = False  # the cells are sentences, not figures
    open: bool = False  # shown before anyone asks


def costs(results: Results) -> Iterator[Listing]:
    table = costs_and_verdicts(results)
    headline = table.target == results.finding.target
    units = {"usd": "Dollars", "labels": results.label_unit.capitalize(), "seconds": "Seconds"}
    for currency in (*units, "shots", "circuits"):
        rows = list(table[headline & (table.currency == currency)].itertuples())
        if rows:
            title = f"{units.get(currency, currency.capitalize())} at error {error(rows[0].target)}"
            yield _listing(title, _COSTS + _RATIOS.get(currency, ""), [*map(_cost_row, rows)])
    others = table[~headline & table.currency.isin(["usd", "labels"])]
    if len(others):
        rows = others.sort_values(["currency", "target"], ascending=False, kind="stable")
        yield _listing(
            "Other targets",
            _COSTS + _UNCORRECTED,
            [
                {"Model": None, "Target": error(row.target), "In": units[row.currency].lower()}
                | _cost_row(row, brief=True)
                for row in rows.itertuples()
            ],
        )


def _cost_row(row: Any, *, brief: bool = False) -> dict[str, Any]:
    found: dict[str, Any] = {
        "Model": Who(row.model, row.mode),
        "Cost": cells.cost(row),
        "95% interval": cells.interval(row.low, row.high, row.currency),
    }
    if not brief and not np.isnan(row.passing_cost):
        found["Cheapest pass"] = cells.amount(row.passing_cost, row.currency) + cells.dagger(row)
        found["at size"] = cells.budget(row.passing_train_size, row.passing_shots)
    if pd.notna(row.verdict):
        found["Verdict"] = Cell(row.verdict, verdict_label(row.verdict, row.mode))
        found["Ratio"] = cells.ratio(row) or cells.BLANK
        found["Its 95% interval"] = cells.interval(row.ratio_low, row.ratio_high)
        found["Rival"] = row.rival
        if row.currency != "labels" and not brief:
            found["Predictions to pay off"] = cells.crossover(row)
        if row.break_even > 1 and row.status != "not_reached" and not brief:
            found["QPU price cut needed"] = f"{cells.amount(row.break_even)}×"
    return found


def _listing(title: str, note: str, rows: list[dict[str, Any]], **options: bool) -> Listing:
    """The columns are those that any row fills, in the order of the fullest."""
    columns = list(dict.fromkeys(name for row in sorted(rows, key=len)[::-1] for name in row))
    columns = [c for c in columns if any(row.get(c) not in (None, "", cells.BLANK) for row in rows)]
    filled = [[row.get(name, cells.BLANK) for name in columns] for row in rows]
    return Listing(title, note, columns, filled, **options)


def failures(results: Results) -> Iterator[Listing]:
    failed = results["scores"][results["scores"].status == "failed"].fillna({"message": ""})
    if len(failed):
        rows = [
            {"Model": Who(model, mode), "Runs": f"{len(runs)}", "Message": runs.message.iloc[0]}
            for (_, model, mode), runs in failed.groupby(CURVE, sort=False)
        ]
        note = "A failed run scores as guessing and keeps its cost. Each model's first message:"
        yield _listing("Failed runs", note, rows, prose=True, open=True)


def reasons(results: Results) -> Iterator[Listing]:
    rows = results["verdicts"][results["verdicts"].headline].dropna(subset="reason")
    if len(rows):
        found = [
            {"Model": Who(model, mode), "Measured reason": _each_once(group.reason)}
            for (_, model, mode), group in rows.groupby(CURVE, sort=False)
        ]
        yield _listing("Why quantum models do not win", "", found, prose=True, open=True)


def _each_once(reasons: pd.Series) -> str:
    """Dollars and training data each have a reason, whose clauses may be the same."""
    clauses = (clause for reason in reasons for clause in reason.removesuffix(".").split("; "))
    return " ".join(dict.fromkeys(f"{clause[0].upper()}{clause[1:]}." for clause in clauses))


def errors(results: Results) -> Iterator[Listing]:
    runs = largest(results["scores"], "train_size", "shots")
    metrics = [name for name in _METRICS if runs[name].notna().any()]
    classes = [] if results.about.classes is None else results.about.classes
    curves = runs.groupby(CURVE, sort=False)
    means = curves[["train_size", "shots", *metrics]].mean()
    rows, by_class = [], []
    for (key, group), mean in zip(curves.class_errors, means.to_dict("records"), strict=True):
        start = {"Model": Who(*key[1:]), "Size": cells.budget(mean["train_size"], mean["shots"])}
        rows.append(start | {_METRICS[name]: cells.rate(mean[name]) for name in metrics})
        if 0 < len(classes) <= MOST_CLASSES and group.notna().any():
            each = pd.DataFrame(np.vstack(group.dropna().tolist())).mean()
            by_class.append(
                start | {f"“{c}”": cells.rate(e) for c, e in zip(classes, each, strict=True)}
            )
    note = "Means over replicates at each model's largest budget."
    yield _listing("Errors of every kind", note, rows)
    if by_class:
        yield _listing("Test error within each class", note, by_class)


def diagnostics(results: Results) -> Iterator[Listing]:
    means = diagnostic_means(results)
    if len(means):
        rows = [
            {"Model": Who(row["model"], row["mode"])}
            | {
                name.replace("_", " ").capitalize(): cells.figure(row[name])
                for name in means.columns.difference(CURVE, sort=False)
            }
            for row in means.to_dict("records")
        ]
        note = (
            f"{MEANS} Kernel shots bring every entry within 0.05; gradient shots resolve a "
            "typical gradient, or its sign. Collisions are pairs of rows with different labels "
            "and one state, and the data floor is the error floor that equal rows alone cause."
        )
        yield _listing("Diagnostics", note, rows)


def tuning(results: Results) -> Iterator[Listing]:
    rows = []
    for (_, model, mode), runs in results["scores"].groupby(CURVE, sort=False):
        last = runs.sort_values(["train_size", "shots"]).tail(runs.replicate.nunique())
        winners = Counter(last.params.dropna()).most_common(1)
        settings = json.loads(winners[0][0]) if winners else {}
        rows.append(
            {
                "Model": Who(model, mode),
                "Trials": cells.figure(runs.trials.max()),
                "Commonest winner": ", ".join(f"{k} = {v}" for k, v in settings.items()),
                "On the edge of its range": _shares(runs.edge),
                "Flags": _shares(runs["flags"])
                .replace("step_limit", "hit the step limit")
                .replace("_", " "),
            }
        )
    note = "Winners are at each model's largest budget; edges and flags count all its runs."
    yield _listing("Tuning", note, rows, prose=True)


def _shares(lists: pd.Series) -> str:
    counts = Counter(item for items in lists.dropna() for item in items)
    return ", ".join(f"{k} in {n} of {counted(len(lists), 'run')}" for k, n in counts.items())


def spending(results: Results) -> Iterator[Listing]:
    spend, estimates = results["spend"], results["estimates"]
    rows = []
    for backend in dict.fromkeys([*estimates.backend, *spend.backend]):
        tasks, planned = spend[spend.backend == backend], estimates[estimates.backend == backend]
        bound = "" if planned.certain.all() else "≤ "
        states = Counter(tasks.state.fillna("unknown").str.lower())
        rows.append(
            {
                "Backend": backend,
                "Models": ", ".join(planned.model.unique()),
                "Estimate": f"{bound}${planned.usd.sum():,.2f}" if len(planned) else cells.BLANK,
                "Spent": f"${tasks.usd.sum():,.2f}",
                "Tasks": ", ".join(f"{count:,} {state}" for state, count in states.items()) or "0",
                "Circuits": f"{tasks.circuits.sum():,.0f}",
                "Shots": f"{tasks.total_shots.sum():,.0f}",
            }
        )
    if rows:
        note = (
            "Real spending, from the record of each task at the listed prices. It covers "
            "validation and test rows too, so it differs from the costs that are compared."
        )
        yield _listing("Spending beside its estimate", note, rows, open=True)
