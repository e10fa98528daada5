"""What a study has yet to buy on paid backends, and whether their caps allow it."""

from collections import defaultdict
from dataclasses import dataclass
from math import ceil
from typing import Any

from qmlbench.core.errors import NotMeasured
from qmlbench.core.ledger import Meter
from qmlbench.study.contender import Contender, Subject
from qmlbench.study.forecast import Forecaster
from qmlbench.study.plan import Plan
from qmlbench.study.stages.planned import planned_study
from qmlbench.study.tuning import runs_of


@dataclass(frozen=True)
class Account:
    backend: str
    cap: float | None
    spent: float  # queued tasks included
    needed: float  # at most
    to_buy_by_model: dict[str, float]

    @property
    def to_buy(self) -> float:
        return _up_to_a_cent(self.needed)

    def refusal(self) -> str | None:
        """Why the study may not start, if it may not."""
        if not self.to_buy:
            return None
        if self.cap is None:
            return (
                f"backends.{self.backend}: this study would spend up to ${self.to_buy:,.2f}, and "
                "nothing is submitted without a cap. Set `max_spend_usd` to approve it."
            )
        if round(self.spent + self.needed, 9) <= self.cap:
            return None
        return (
            f"backends.{self.backend}: ${self.spent:,.2f} is spent and the study may need "
            f"${self.to_buy:,.2f} more, which passes max_spend_usd (${self.cap:,.2f}). Raise the "
            "cap or shrink the study; `qmlbench plan` shows the parts."
        )


def accounts(plan: Plan) -> list[Account]:
    """One for each paid backend. Needs no credentials: it replays the runs on stored results."""
    study = planned_study(plan)
    wanted: dict[str, dict[str, float]] = {}
    for job in plan.jobs:
        if job.paid and job.stage != "circuits":
            contender = Contender(study, job.model, plan.code["runs"])
            by_model = wanted.setdefault(str(contender.backend_name), defaultdict(float))
            for name in job.datasets:
                spec, planned = study.dataset(name), plan.datasets[name]
                data = spec.load(study.settings.seed, planned["largest_train_size"])
                by_model[job.model] += _to_buy(contender, Subject(name, spec, data, planned["key"]))
    found = []
    for name, by_model in wanted.items():
        backend: Any = study.backends[name]
        needed = round(sum(by_model.values()), 12)
        needed += backend.quote(backend.overhead()).usd if needed else 0
        shares = {model: _up_to_a_cent(usd) for model, usd in by_model.items()}
        found.append(Account(name, backend.max_spend_usd, backend.spent_usd(), needed, shares))
    return found


def _up_to_a_cent(usd: float) -> float:
    """So that a printed bound is enough as a cap."""
    return ceil(round(100 * usd, 6)) / 100


def _to_buy(contender: Contender, subject: Subject) -> float:
    assert contender.backend is not None
    backend: Any = contender.backend.model_copy(update={"offline": True})
    contender.backend, forecaster, usd = backend, Forecaster(contender), 0.0
    for tuned in runs_of(contender, subject, keep=False):
        try:
            with Meter() as replayed:
                tuned.result()
        except NotMeasured as stop:
            bound = backend.quote(forecaster.of_run(subject, tuned.budget).ledger).usd
            usd += max(0.0, bound - backend.quote(replayed.ledger).usd - stop.prepaid_usd)
    return usd
