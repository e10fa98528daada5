"""What learners of quantum data share."""

from qmlbench.backends import backend_spec
from qmlbench.core.errors import InputError
from qmlbench.models.base import Run


def check_access(run: Run, features: int | None) -> None:
    """Refuse whatever needs more of a state than measuring its copies."""
    if run.shots is None:
        raise InputError(
            "exact results would read the amplitudes of a state, and the learner holds only "
            "copies of it. Give a number of `shots`."
        )
    if features:
        raise InputError("`features` reduces a table, and these data are states. Remove it.")
    mitigation = backend_spec(run.backend).mitigation
    if mitigation and mitigation.zne:
        raise InputError(
            "`zne` folds the preparation with its inverse, and the learner holds only copies of "
            "the state. Remove it from the backend's `mitigation`."
        )
