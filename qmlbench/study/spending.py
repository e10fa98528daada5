"""What a study has yet to buy on paid backends, and whether their caps allow it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from qmlbench.backends.braket_aws.spec import BraketAws
from qmlbench.backends.braket_aws.store import OPEN
from qmlbench.backends.braket_aws.terms import up_to_a_cent
from qmlbench.core.errors import NotMeasured
from qmlbench.core.ledger import Meter
from qmlbench.study.contender import Contender, Subject
from qmlbench.study.forecast import Forecaster
from qmlbench.study.plan import Plan
from qmlbench.study.stages.planned import planned_study
from qmlbench.study.tuning import runs_of


@dataclass(frozen=True)
class Account:
    backend: BraketAws
    spent: float  # queued tasks included
    needed: float  # if no circuit fails: a bound on a QPU, an estimate on a managed simulator
    to_buy_by_model: dict[str, float]

    @property
    def to_buy(self) -> float:
        return up_to_a_cent(self.needed)

    @cached_property
    def ceiling(self) -> float:
        """The most that a run can add, should every circuit fail as often as it may be retried."""
        cap, retries = self.backend.max_spend_usd, self.backend.retries
        queued = sum(row["held_usd"] for row in self.backend.spend() if row["state"] in OPEN)
        most = self.needed + retries * (self.needed + queued)
        if cap is not None and not self.refusal():
            most = min(most, max(cap - self.spent, 0.0))
        return up_to_a_cent(most)

    def refusal(self) -> str | None:
        """Why the study may not start, if it may not."""
        name, cap = self.backend.name, self.backend.max_spend_usd
        if not self.to_buy:
            return None
        if cap is None:
            return (
                f"backends.{name}: this study would spend up to ${self.to_buy:,.2f}, and "
                "nothing is submitted without a cap. Set `max_spend_usd` to approve it."
            )
        if round(self.spent + self.needed, 9) <= cap:
            return None
        return (
            f"backends.{name}: ${self.spent:,.2f} is spent and the study may need "
            f"${self.to_buy:,.2f} more, which passes max_spend_usd (${cap:,.2f}). Raise the "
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
        backend = study.paid_backends[name]
        needed = round(sum(by_model.values()), 12)
        needed += backend.quote(backend.overhead()).usd if needed else 0
        shares = {model: up_to_a_cent(usd) for model, usd in by_model.items()}
        found.append(Account(backend, backend.spent_usd(), needed, shares))
    return found


def _to_buy(contender: Contender, subject: Subject) -> float:
    assert contender.paid is not None
    backend = contender.paid.model_copy(update={"offline": True})
    contender.backend, forecaster, usd = backend, Forecaster(contender), 0.0
    for tuned in runs_of(contender, subject, keep=False):
        try:
            with Meter() as replayed:
                tuned.result()
        except NotMeasured as stop:
            bound = backend.quote(forecaster.of_run(subject, tuned.budget).ledger).usd
            usd += max(0.0, bound - backend.quote(replayed.ledger).usd - stop.prepaid_usd)
    return usd
