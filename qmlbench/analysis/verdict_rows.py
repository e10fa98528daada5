"""Each quantum curve of a contest against its rivals: rows of the `verdicts` table."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from qmlbench.analysis import verdicts
from qmlbench.analysis.bootstrap import ALPHA, Sample, interval
from qmlbench.analysis.contest import Contest, Row
from qmlbench.analysis.crossover import AFTER, BEFORE, CASES, Lines, break_even, cross_envelopes
from qmlbench.analysis.matching import NOT_REACHED, STATUSES

SHARED_CURRENCIES = ("usd", "seconds", "labels")
_SETTLED = 20  # dissenting draws after which a p-value is known well enough


def uncorrected(contest: Contest) -> Iterator[Row]:
    """A currency that cannot price every classical model gives no verdict."""
    for currency in SHARED_CURRENCIES:
        if contest.rivals and all(currency in rival.curve.train for rival in contest.rivals):
            for target in contest.targets:
                yield from _verdicts_at(contest, currency, target)


def add_p_values(
    rows: list[Row], contest: Contest, redraw: Callable[[Sequence[Sample]], Contest], draws: int
) -> None:
    """Draw on, up to `draws`, for the headline claims from which hardly any draw dissents."""

    def unsettled(row: Row) -> bool:
        return row["headline"] and row["draws"] < draws and row["dissent"].min() < _SETTLED

    while open_rows := {(r["model"], r["mode"], r["currency"]): r for r in filter(unsettled, rows)}:
        wanted = {key[:2] for key in open_rows}
        quantum = [s for s in contest.quantum if (s.curve.model, s.curve.mode) in wanted]
        more = redraw(contest.rivals + quantum)
        for currency in {key[2] for key in open_rows}:
            for sample, bounds in more.ratios(currency, contest.targets[0]).items():
                if row := open_rows.get((sample.curve.model, sample.curve.mode, currency)):
                    row["dissent"] += verdicts.dissent(*bounds)
                    row["draws"] += len(bounds[0]) - 1
    for row in rows:
        row["p_value"] = min(1.0, 2 * (row.pop("dissent").min() + 1) / (row["draws"] + 1))


def _verdicts_at(contest: Contest, currency: str, target: float) -> Iterator[Row]:
    readings = {rival: contest.reading(rival, currency, target) for rival in contest.rivals}
    rival = min(contest.rivals, key=lambda r: (readings[r].upper[0], r.curve.best_val))
    rival_status, rival_cost = STATUSES[readings[rival].status[0]], readings[rival].cost[0]
    some_reach = np.any([r.status[1:] != NOT_REACHED for r in readings.values()], axis=0)
    each = (contest.lines(sample, currency, target) for sample in contest.rivals)
    rival_lines = Lines(*map(np.concatenate, zip(*each, strict=True)))

    for sample, bounds in contest.ratios(currency, target).items():
        row = contest.key(sample, currency, target)
        low, high = map(float, interval(*bounds))
        verdict = verdicts.verdict(row["status"], rival_status, low, high)
        comparable = verdict != "neither_reached" and rival_cost > 0
        row |= {
            "rival": rival.curve.model,
            "rival_status": rival_status,
            "rival_cost": rival_cost,
            "rival_reached_share": some_reach.mean(),
            "ratio": row["cost"] / rival_cost if comparable else np.nan,
            "ratio_is": verdicts.ratio_is(row["status"], rival_status),
            "low": low,
            "high": high,
            "dissent": verdicts.dissent(*bounds),
            "draws": len(some_reach),
            "verdict": verdict,
        }
        if currency == "usd" and sample.curve.on_device and rival_status != "not_reached":
            row["break_even"] = break_even(
                row["cost"],
                _host(contest, sample, target),
                rival_cost,
                _host(contest, rival, target),
            )
        lines = contest.lines(sample, currency, target)
        yield row | _error_difference(contest, sample) | _crossover(contest, lines, rival_lines)


def _host(contest: Contest, sample: Sample, target: float) -> float:
    """The dollars at matched error that do not go to the QPU."""
    crossing = contest.reading(sample, "usd", target).crossing
    train, predict = (crossing.interpolate(cost)[0] for cost in sample.costs("host_usd"))
    return train + contest.predictions * predict


def _error_difference(contest: Contest, sample: Sample) -> Row:
    best = min(contest.rivals, key=lambda rival: rival.curve.best_val)
    difference = sample.test[sample.curve.best] - best.test[best.curve.best]
    low, high = map(float, contest.error_interval(difference))
    return {
        "error_rival": best.curve.model,
        "error_difference": difference[0],
        "error_low": low,
        "error_high": high,
    }


def _crossover(contest: Contest, quantum: Lines, classical: Lines) -> Row:
    case, at, until = cross_envelopes(quantum, classical, contest.predictions)
    agrees = case == case[0]
    row = {
        "crossover": CASES[case[0]],
        "crossover_predictions": at[0],
        "crossover_until": until[0],
        "crossover_share": agrees[1:].mean(),
    }
    if case[0] in (AFTER, BEFORE) and row["crossover_share"] >= 1 - ALPHA:
        row["crossover_low"], row["crossover_high"] = map(float, interval(at[agrees]))
    return row
