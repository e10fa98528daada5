"""What a plan says about each dataset and model, for `qmlbench plan` and the tables."""

from typing import Any

from qmlbench.analysis.prices import price
from qmlbench.backends.braket_aws.terms import up_to_a_cent
from qmlbench.core.budgets import BudgetOverrides
from qmlbench.datasets import split
from qmlbench.study.contender import Contender, Subject
from qmlbench.study.forecast import Forecast
from qmlbench.study.schema import Study
from qmlbench.tasks import TASKS


def describe_dataset(study: Study, subject: Subject, largest_train_size: int) -> dict[str, Any]:
    data, family = subject.data, study.dataset_key(subject.name)
    task, rows = TASKS[data.task](data), split(data, study.settings.seed, 0)
    unseen = rows.validation if len(rows.validation) else rows.train
    guess = task.guess(data.y[rows.train], len(unseen))
    notes = list(data.notes)
    if largest_train_size > data.max_train_size and task.sizes_are_rows:
        notes.append(f"Training sizes stop at {data.max_train_size}, all the rows there are.")
    return {
        "dataset": subject.name,
        "kind": subject.spec.kind,
        "task": data.task,
        "family": None if family == subject.name else family,
        "features": data.features,
        "classes": data.classes,
        "rows": data.rows,
        "control": data.control,
        "repeated_splits": data.repeated_splits,
        "constant_error": task.score(guess, data.y[unseen]).error,
        "notes": notes,
    }


def describe_model(study: Study, contender: Contender, tasks: set[str]) -> dict[str, Any]:
    sides = {TASKS[task].form_of(contender.model).side for task in tasks}
    return {
        "model": contender.name,
        "kind": contender.model.kind,
        "side": sides.pop() if len(sides) == 1 else contender.model.side,
        "backend": contender.backend_name,
        "noisy": bool(contender.backend and contender.backend.noisy),
        "paid": bool(contender.paid),
        "twin_of": _twin_of(study, contender.name),
    }


def describe_forecast(contender: Contender, exact: Forecast, sampled: Forecast) -> dict[str, Any]:
    """The dollars are a device's price for the runs with shots."""
    total = exact + sampled
    if contender.paid:  # real money follows the backend's prices, whatever `pricing` says
        tasks, usd, is_bound = contender.paid.quote(sampled.ledger)
        usd = up_to_a_cent(usd)
    else:
        cost = price(sampled.ledger, contender.settings.pricing, mode="hardware")
        tasks, usd, is_bound = cost["tasks"], cost["qpu_usd"], True
    return {
        "model": contender.name,
        "qubits": total.qubits,
        "circuits": total.ledger.circuits,
        "shots": total.ledger.shots,
        "tasks": tasks if sampled.ledger.circuits else None,
        "usd": usd if sampled.ledger.circuits else None,
        "certain": total.certain and is_bound,
        "by_the_minute": not is_bound,
        "memory_mb": total.memory_mb,
    }


def _twin_of(study: Study, name: str) -> str | None:
    """The model that this one equals, but for `entangle: false`."""

    def entangled(settings: Any) -> Any:
        if not isinstance(settings, dict):
            return settings
        return {key: key == "entangle" or entangled(value) for key, value in settings.items()}

    ignored = {"datasets", *BudgetOverrides.model_fields}
    own = study.models[name].model_dump(exclude=ignored)
    if (full := entangled(own)) == own:
        return None
    twins = (n for n, model in study.models.items() if model.model_dump(exclude=ignored) == full)
    return next(twins, None)
