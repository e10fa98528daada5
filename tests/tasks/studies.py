"""Small studies, planned and run in the working folder."""

from pathlib import Path

from qmlbench import Meter
from qmlbench.analysis.tables import read_tables
from qmlbench.study.forecast import Forecaster
from qmlbench.study.plan_cache import plan_for
from tests.study.inprocess import run_stages


def planned(**given):
    return plan_for({"replicates": 3, "trials": 3} | given, Path("study.yaml"))


def tables_of(**given):
    run_stages(plan := planned(**given))
    return read_tables(plan.report / "tables")


def bound_and_bill(run):
    """The forecast of a run, and all the circuits that it then asks for."""
    with Meter() as meter:
        assert not run.result().failed
    return Forecaster(run.contender).of_run(run.subject, run.budget).ledger, meter.ledger
