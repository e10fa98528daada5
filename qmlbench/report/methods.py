"""A methods paragraph, written from the study and its tables."""

from collections.abc import Iterable, Iterator

from qmlbench.analysis.prices import DEVICES, PRICE_DATE, Pricing
from qmlbench.analysis.targets import PARITY_MARGIN, RESOLVING_ERRORS
from qmlbench.analysis.verdicts import EQUIVALENT_WITHIN
from qmlbench.analysis.wording import counted, error, money
from qmlbench.report.results import Results


def methods(results: Results) -> str:
    parts = (_design, _matching, _prices, _statistics, _software)
    return " ".join(sentence for part in parts for sentence in part(results))


def dataset_summary(results: Results) -> str:
    about, finding = results.about, results.finding
    width = {"rows": "feature", "samples": "bit", "copies": "qubit"}[results.label_unit]
    counts = {"row": about.rows, width: about.features, "test row": finding.test_rows}
    facts = list(dict.fromkeys([about.kind, about.task]))
    if about.classes is not None and len(about.classes):
        facts.append(f"{len(about.classes)} classes")
    facts += [counted(count, noun) for noun, count in counts.items() if count > 0]
    return " · ".join([*facts, counted(finding.replicates, "replicate")])


def _listed(items: Iterable[str], last: str = "and") -> str:
    *others, final = items
    return f"{', '.join(others)} {last} {final}" if others else final


def _span(values: Iterable[float]) -> str:
    low, high = min(values), max(values)
    return f"{low:,.0f}" if low == high else f"{low:,.0f} to {high:,.0f}"


def _design(results: Results) -> Iterator[str]:
    scores, study = results["scores"], results.study
    quantum = scores.model[scores["mode"] != "classical"].nunique()
    classical = scores.model[scores["mode"] == "classical"].nunique()
    yield (
        f"We ran {counted(quantum, 'quantum model')} and {counted(classical, 'classical model')} "
        f"on {counted(scores.dataset.nunique(), 'dataset')}."
    )
    sizes = [f"{size:,}" for size in sorted(set(scores.train_size))]
    sizes = sizes if len(sizes) <= 10 else [_span(scores.train_size)]
    replicates = _span(scores.groupby(["dataset", "model"]).replicate.nunique())
    yield (
        f"Models were trained on the same nested sets of size {_listed(sizes)}, in {replicates} "
        f"replicate{'s' * (replicates != '1')}, with every random choice derived from seed "
        f"{study['seed']}."
    )
    seeded = [
        f"{name} (seed {dataset['seed']})"
        for name, dataset in study["datasets"].items()
        if dataset.get("seed") is not None
    ]
    if seeded:
        yield f"The rows of {_listed(seeded)} were drawn with a seed of their own."
    ways = ["exactly"] if "simulation" in set(scores["mode"]) else []
    if shots := [f"{shots:,.0f}" for shots in sorted(set(scores.shots.dropna()))]:
        ways.append(f"with {_listed(shots, 'or')} shots")
    if ways:
        yield f"Circuits were evaluated {_listed(ways)}, on {_backends(results)}."
    trials = study["trials"]
    search = "its whole grid" if trials == "grid" else f"up to {counted(trials, 'trial')}"
    yield (
        f"At each training size and shot count, each model was tuned over {search} by "
        f"{study['folds']}-fold cross-validation inside the training set; the winner was "
        "refitted and scored on validation and test data."
    )
    if failed := (scores.status == "failed").sum():
        yield f"Of {counted(len(scores), 'run')}, {failed:,} failed and scored as guessing."


def _backends(results: Results) -> str:
    kinds = {name: backend["kind"] for name, backend in results.study["backends"].items()}
    named = []
    for row in results["models"].dropna(subset="backend").drop_duplicates("backend").itertuples():
        traits = [kinds.get(row.backend, row.backend)] * (kinds.get(row.backend) != row.backend)
        traits.append("a paid device" if row.paid else "simulated with noise" if row.noisy
                      else "simulated without noise")  # fmt: skip
        named.append(f"{row.backend} ({', '.join(traits)})")
    return f"the backend{'s' * (len(named) > 1)} {_listed(named)}" if named else "no backend"


def _matching(results: Results) -> Iterator[str]:
    targets = results.study["targets"]
    if targets == "auto":
        yield (
            "Costs were compared at parity: the best classical validation error (or the best "
            f"model's, where no classical one learned) plus {_margin(results)}, but at most half "
            "the gain over guessing."
        )
    else:
        yield f"Costs were compared at an error of {error(targets[0])}."
    yield (
        "Budgets were chosen by validation error, and the cost of training plus "
        f"{counted(results.study['predictions'], 'prediction')} was interpolated where their "
        "monotone test error crosses that target, never extrapolated. Training includes all tuning."
    )
    if results.study["match_on"] == "single_shot":
        yield "Classifiers that have a single-shot error were matched on it."


def _margin(results: Results) -> str:
    margin = results.study.get("parity_margin", PARITY_MARGIN)  # older tables have no such setting
    if margin != "auto":
        return f"{margin:g}"
    return (
        f"{PARITY_MARGIN} or, if that is more and the error is a mean over rows, "
        f"{RESOLVING_ERRORS} standard errors of the difference between test and validation error"
    )


def _prices(results: Results) -> Iterator[str]:
    pricing = Pricing.parse(results.study["pricing"])
    for device in map(pricing.row, results["costs"].device.dropna().unique()):
        edited = device != DEVICES.get(device.name)
        fees = f"{money(device.task_usd)} a task and ${device.shot_usd:g} a shot"
        if device.minute_usd:
            fees = f"${device.minute_usd:g} a minute and {device.min_seconds:g} s a task"
        yield (
            f"Costs with shots are modelled for {device.name} at {fees} (Amazon Braket's prices "
            f"of {PRICE_DATE}{', as edited in the study' * edited}), without queueing."
        )
    labels = f", and a training label at ${pricing.label_usd:g}" * bool(pricing.label_usd)
    yield (
        f"CPU time was measured and priced at an assumed ${pricing.cpu_usd_per_hour:g} a "
        f"core-hour{labels}. A simulator's time is never counted as a QPU's cost."
    )


def _statistics(results: Results) -> Iterator[str]:
    yield (
        f"Intervals are 95% intervals from {results['findings'].draws.max():,} bootstrap draws "
        "of replicates and, where the error is a mean over rows, test rows, shared by all models."
    )
    if len(results["verdicts"]):
        yield (
            "The sides are called equivalent when the interval of the cost ratio lies within a "
            f"factor of {EQUIVALENT_WITHIN} of 1. Otherwise a side is cheaper when it excludes 1 "
            "and the claim survives Holm's correction across datasets and quantum models."
        )


def _software(results: Results) -> Iterator[str]:
    yield f"Software: {', '.join(f'{name} {v}' for name, v in results.versions.items())}."
