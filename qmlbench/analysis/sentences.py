"""The verdicts in plain sentences, for the terminal and the top of the report."""

from collections.abc import Iterator, Mapping
from math import isfinite
from typing import Any, NamedTuple

import pandas as pd

from qmlbench.analysis.claims import answer, crossover_clause
from qmlbench.analysis.tables import as_frame
from qmlbench.analysis.verdicts import CLAIMS, QUANTUM_WINS
from qmlbench.analysis.wording import amount, counted, data_unit, error, for_terminal, money, number

_CONTROLS = {
    "positive": "Positive control, built to favour the quantum model. ",
    "negative": "Negative control, with shuffled labels. ",
}
_COARSE = 0.15  # a needed gain above this is worth a warning
# The quantum model that a sentence speaks of is the first by this order, then by its cost.
_MERIT = ("quantum_cheaper", "only_quantum_reached", "equivalent")


class Answer(NamedTuple):
    """What is said of one dataset."""

    opening: str
    remarks: list[str]  # the sentences that qualify it
    cited: list[Any]  # the rows of the verdicts table that the opening speaks of
    control: str = ""

    def sentences(self) -> list[str]:
        return [_CONTROLS.get(self.control, "") + self.opening, *self.remarks]


def headlines(tables: Mapping[str, pd.DataFrame]) -> dict[str, list[str]]:
    """For the terminal: each dataset's answer, then the sentences that qualify it."""
    return {name: [*map(for_terminal, said.sentences())] for name, said in answers(tables).items()}


def answers(tables: Mapping[str, pd.DataFrame]) -> dict[str, Answer]:
    about = tables["datasets"][["dataset", "task", "control", "constant_error"]]
    findings = tables["findings"].merge(about)
    findings["labels"] = findings.task.map(data_unit)
    models = as_frame("models", tables.get("models"))
    found = {}
    for finding in findings.itertuples():
        matched, verdicts, scores = (
            tables[name][tables[name].dataset == finding.dataset]
            for name in ("matched", "verdicts", "scores")
        )
        if pd.isna(finding.target):
            said = Answer(_nothing_learned(finding), [], [])
        elif verdicts.headline.any():
            said = _contest(finding, verdicts, models)
        else:
            said = Answer(_one_side(finding, matched[matched.headline]), [], [])
        remarks = [*said.remarks, *_cautions(finding), *_failed_trials(scores)]
        found[finding.dataset] = said._replace(remarks=remarks, control=finding.control)
    return found


def _nothing_learned(finding: Any) -> str:
    start = "Nothing was learned: no model beat guessing significantly on the validation rows"
    if finding.gain_needed > _COARSE:
        return f"{start}, which are too few to detect a gain below {error(finding.gain_needed)}."
    return f"{start}, so there is no error to match."


def _one_side(finding: Any, matched: pd.DataFrame) -> str:
    absent = "quantum" if set(matched["mode"]) == {"classical"} else "classical"
    reached = matched[matched.status != "not_reached"]
    start = f"With no {absent} model there is no verdict; at error {error(finding.target)}"
    if reached.empty:
        return (
            f"{start} no model reaches the target, and the best, {finding.best_model}, "
            f"has error {error(finding.best_error)}."
        )
    # Dollars before labels, and hardware before a simulation, whose CPU time is no QPU's price.
    row = min(reached.itertuples(), key=lambda r: (r.currency != "usd", r.mode, r.cost))
    how = {"hardware": " projected for hardware", "simulation": " in exact simulation"}
    cost = amount(row.cost, finding.labels)
    if row.currency == "usd":
        work = f"training and {counted(finding.predictions, 'prediction')}"
        cost = f"{money(row.cost)}{how.get(row.mode, '')} for {work}"
    return f"{start} the cheapest is {row.model}, at {'most ' * (row.status == 'at_most')}{cost}."


def _contest(finding: Any, verdicts: pd.DataFrame, models: pd.DataFrame) -> Answer:
    noisy = set(models.query("noisy == True").model)
    # A twin without entanglement is an ablation, so it does not speak for the quantum side.
    twin_of = verdicts.model.map(models.set_index("model").twin_of)
    is_twin = twin_of.isin(verdicts.model)
    twins, verdicts = verdicts.assign(twin_of=twin_of)[is_twin], verdicts[~is_twin]
    headline = verdicts[verdicts.headline]
    dollars = _leader(headline.query("currency == 'usd' and mode == 'hardware'"))
    labels = _leader(headline.query("currency == 'labels'"))
    simulated = _leader(headline.query("currency == 'usd' and mode == 'simulation'"))
    # Copies of a state are the scarce thing where they are the data. And without a hardware
    # price, training rows say more about a quantum model than a simulator's CPU time does.
    order = (labels, dollars) if finding.labels == "copies" else (dollars, labels)
    lead, *others = [row for row in (*order, simulated) if row is not None][:2]

    clause = answer(lead, finding, opening=True, noiseless=lead.model not in noisy)
    opening, cited = f"{clause}{crossover_clause(lead) if lead is dollars else ''}.", [lead]
    remarks = []
    if (looser := _decided_at_a_looser_target(lead, verdicts)) is not None:
        clause = answer(looser, finding, noiseless=looser.model not in noisy)
        remarks.append(
            f"At the looser error {error(looser.target)} (not corrected for multiple "
            f"comparisons), {clause[0].lower()}{clause[1:]}."
        )
        if lead.verdict == "neither_reached":  # alone, the opening would say nothing of cost
            opening += f" {remarks.pop()}"
            cited.append(looser)
    for row in others:
        sentence = f"{answer(row, finding, noiseless=row.model not in noisy)}."
        if row is labels and row.verdict in QUANTUM_WINS:
            opening += f" {sentence}"
            cited.append(row)
        elif row.status != "not_reached" or row.verdict == "classical_cheaper" != lead.verdict:
            remarks.append(sentence)
    remarks += [*_twins_that_win_too([lead, *others], twins), *_accuracy(lead)]
    if dollars is not None:
        remarks += _prices(dollars, dollars.model in noisy)
    return Answer(opening, remarks, cited)


def _accuracy(lead: Any) -> Iterator[str]:
    side = "above" if lead.error_difference > 0 else "below"
    gap = f"{error(abs(lead.error_difference))} {side}" if lead.error_difference else "equal to"
    yield (
        f"At their best budgets, the test error of {lead.model} is {gap} that of "
        f"{lead.error_rival} (paired 95% interval of the difference: {error(lead.error_low)} "
        f"to {error(lead.error_high)})."
    )
    if isinstance(lead.reason, str) and not lead.reason.startswith("Its best error"):
        yield f"Why {lead.model} does not win: {lead.reason[0].lower()}{lead.reason[1:]}"


def _leader(rows: pd.DataFrame) -> Any:
    """The row that is kindest to the quantum side, or None."""

    def rank(row: Any) -> tuple:
        merit = _MERIT.index(row.verdict) if row.verdict in _MERIT else len(_MERIT)
        missed = row.status == "not_reached"
        return merit, missed, row.error_difference if missed else row.cost, row.mode

    return min(rows.itertuples(), key=rank, default=None)


def _decided_at_a_looser_target(lead: Any, verdicts: pd.DataFrame) -> Any:
    """Where the headline is undecided, the leader at the nearest decided looser target, or None."""
    if lead.verdict in (*CLAIMS, "equivalent"):
        return None
    alike = (verdicts.currency == lead.currency) & (verdicts["mode"] == lead.mode)
    looser = verdicts[alike & (verdicts.target > lead.target)].groupby("target")
    leaders = (_leader(rows) for _, rows in looser)
    return next((row for row in leaders if row.verdict in CLAIMS), None)


def _twins_that_win_too(rows: list[Any], twins: pd.DataFrame) -> Iterator[str]:
    claimed = {(r.model, r.mode, r.currency) for r in rows if r.verdict in QUANTUM_WINS}
    winners = twins[twins.headline & twins.verdict.isin(QUANTUM_WINS)].itertuples()
    pairs = {(t.model, t.twin_of) for t in winners if (t.twin_of, t.mode, t.currency) in claimed}
    for twin, model in sorted(pairs):
        yield f"The win of {model} does not need entanglement: its twin, {twin}, wins too."


def _prices(row: Any, noisy: bool) -> Iterator[str]:
    if row.status != "not_reached" and row.break_even > 1:
        yield (
            f"QPU prices would have to fall by a factor of {number(row.break_even)} to break even."
            if isfinite(row.break_even)
            else f"Even a free QPU would not break even: the classical part of {row.model} "
            f"already costs more than {row.rival}."
        )
    if not noisy:
        yield "Pricing noiseless shots is an optimistic projection."


def _failed_trials(scores: pd.DataFrame) -> Iterator[str]:
    flagged = scores["flags"].explode() == "failed_trials"
    for run in scores.loc[flagged.index[flagged]].drop_duplicates("model").itertuples():
        yield f"Some tuning trials of {run.model} raised, which may weaken it ({run.message})."


def _cautions(finding: Any) -> Iterator[str]:
    if finding.failed_runs:
        blocks = "; a failed classical run blocks any quantum win"
        yield (
            f"{counted(finding.failed_runs, 'run')} failed and scored as guessing"
            f"{blocks if finding.failed_classical_runs else ''}."
        )
    if pd.isna(finding.target):
        return
    if finding.target >= finding.constant_error:
        yield (
            f"Guessing has an error of {error(finding.constant_error)}, so it reaches the target "
            "too. Lower `targets`."
        )
    if not finding.learned:
        yield "No model beat guessing significantly on the validation rows."
    if finding.too_few_rows:
        yield "There are too few test rows or replicates to call either side cheaper."
    if finding.replicates < 3:
        yield (
            f"With {counted(finding.replicates, 'replicate')}, intervals can understate the "
            "variation between training sets."
        )
