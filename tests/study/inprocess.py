"""Plans and runs without Snakemake, for tests of the method itself."""

import json
from pathlib import Path

import sklearn

from qmlbench.study.contender import Contender, Subject
from qmlbench.study.planner import largest_train_size
from qmlbench.study.schema import Study
from qmlbench.study.stages import stage_module
from qmlbench.study.tuning import runs_of


def tuned_runs(given, folder=Path()):
    """The runs of a study's first model on its first dataset."""
    study = Study(given, folder / "study.yaml")
    name, spec = next(iter(study.datasets.items()))
    data = spec.load(study.settings.seed, largest_train_size(study, name))
    contender = Contender(study, next(iter(study.models)), "code")
    return runs_of(contender, Subject(name, spec, data, "key"), keep=False)


def one_run(model, dataset=None, folder=Path(), **settings):
    dataset = dataset or {"kind": "two_curves", "features": 2, "test_rows": 100}
    given = {"replicates": 1, "train_sizes": [30], "shots": ["exact"], "trials": 4} | settings
    (run,) = tuned_runs(given | {"datasets": {"d": dataset}, "models": {"m": model}}, folder)
    return run


def params_of(piece):
    return json.loads(piece.facts["params"])


def run_stages(plan):
    """Every job but the report, in this process."""
    with sklearn.config_context():
        for job in plan.jobs[:-1]:
            stage_module(job.stage).run(plan, job, 1)
