"""Reports that several tests read. Drawing is slow, so each is written once."""

import pytest

from qmlbench.report import write_report
from tests.report.studies import (
    ODD_DATASET,
    ODD_MODELS,
    add_every_table,
    classical,
    quantum,
    write_study,
)


@pytest.fixture(scope="session")
def full(tmp_path_factory):
    """Every optional table. `slow` never reaches the target, and `fast` pays after a while."""
    folder = tmp_path_factory.mktemp("full")
    learners = [
        *quantum("slow", speed=0.05),
        quantum("fast", speed=6, usd_per_prediction=1e-3)[0],
        classical("svm", speed=2, usd_per_prediction=0.5),
        classical("forest", usd_per_prediction=1.0),
    ]
    notes = ["Left out the identifier column 'id'."]
    about = {"flowers": {"notes": notes, "control": "positive"}}
    tables = write_study(
        folder, {"flowers": learners}, about=about, edit=add_every_table, targets=[0.25, 0.3]
    )
    write_report(folder)
    return folder, tables


@pytest.fixture(scope="session")
def odd(tmp_path_factory):
    """Awkward text wherever a user can put any."""
    folder = tmp_path_factory.mktemp("odd") / "my réport"
    learners = [
        quantum(name, speed=3)[0] if place < 3 else classical(name, speed=place)
        for place, name in enumerate(ODD_MODELS)
    ]
    about = {ODD_DATASET: {"notes": [ODD_MODELS[0]], "classes": ODD_MODELS[:2]}}
    write_study(folder, {ODD_DATASET: learners}, about=about, name=ODD_MODELS[0], targets=[0.25])
    write_report(folder)
    return folder
