"""`qmlbench plan`: what a study would run and cost."""

import argparse
from pathlib import Path
from typing import Any

from qmlbench.commands import STUDY_HELP, find_study
from qmlbench.study.layout import failure_note
from qmlbench.study.plan import Plan
from qmlbench.study.plan_cache import plan_for
from qmlbench.study.reading import read_study_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("study", nargs="?", help=STUDY_HELP)


def main(args: argparse.Namespace) -> int:
    path = find_study(args.study)
    plan = plan_for(read_study_file(path), path)
    print(f"Study {plan.resolved['name']}, from {path}\n")
    _print_table([_dataset_row(planned["row"]) for planned in plan.datasets.values()])
    _print_table([_model_row(plan, forecast) for forecast in plan.forecasts])
    print(
        "Counts include the validation and test rows. ≤ marks a bound, where fitting decides.\n"
        f"Dollars price the runs with shots, on {plan.resolved['pricing']['device']} unless the "
        "backend is a device itself."
    )
    if any(job.paid for job in plan.jobs):
        _print_spending(plan)
    else:
        print("They are a projection: this study spends nothing.")
    done = sum(_is_done(job.output) for job in plan.jobs)
    print(f"{done} of {len(plan.jobs)} jobs are done. The report goes to {plan.report}.")
    return 0


def _dataset_row(row: dict[str, Any]) -> dict[str, str]:
    return {
        "dataset": row["dataset"],
        "task": row["task"],
        "rows": f"{row['rows']:,}",
        "features": str(row["features"]),
        "classes": str(len(row["classes"]) or "-"),
    }


def _model_row(plan: Plan, forecast: dict[str, Any]) -> dict[str, str]:
    def figure(name: str, form: str = "{:,}") -> str:
        estimated = name == "usd" and forecast["by_the_minute"]
        bound = "≈ " if estimated else "" if forecast["certain"] else "≤ "
        return bound + form.format(forecast[name]) if forecast[name] else "-"

    jobs = [job for job in plan.jobs if job.model == forecast["model"]]
    return {
        "model": forecast["model"],
        "backend": plan.models[forecast["model"]]["backend"] or "-",
        "qubits": str(forecast["qubits"] or "-"),
        **{name: figure(name) for name in ("circuits", "shots", "tasks")},
        "dollars": figure("usd", "${:,.2f}"),
        "memory": f"{forecast['memory_mb'] / 1024:.1f} GiB",
        "done": f"{sum(_is_done(job.output) for job in jobs)}/{len(jobs)}",
    }


def _print_spending(plan: Plan) -> None:
    from qmlbench.study.spending import accounts

    for account in accounts(plan):
        backend = account.backend
        cap = "not set" if backend.max_spend_usd is None else f"${backend.max_spend_usd:,.2f}"
        bound = "about" if backend.prices.minute_usd else "up to"
        print(
            f"\nReal spending on {backend.name}: ${account.spent:,.2f} already paid or queued, "
            f"{bound} ${account.to_buy:,.2f} still to buy; max_spend_usd is {cap}."
        )
        for model, usd in account.to_buy_by_model.items():
            print(f"  {model}: " + (f"{bound} ${usd:,.2f} to buy" if usd else "all paid for"))
        if backend.prices.minute_usd:
            print("It bills by the minute, so these are estimates. A run stops at the cap.")
        elif account.ceiling > account.to_buy:
            print(f"If circuits fail and are retried, a run adds ${account.ceiling:,.2f} at most.")
        if refusal := account.refusal():
            print(f"A run would be refused: {refusal}")
    print()


def _is_done(output: str) -> bool:
    return Path(output).exists() and not failure_note(output).exists()


def _print_table(rows: list[dict[str, str]]) -> None:
    """The first two columns are text, and the rest are figures."""
    lines = [list(rows[0]), *(list(row.values()) for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = zip("<<" + ">" * len(line), widths, line, strict=False)
        print("  ".join(f"{cell:{side}{width}}" for side, width, cell in cells))
    print()
