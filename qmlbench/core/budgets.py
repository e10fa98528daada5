"""The budget settings that a study states and that each dataset or model may override."""

from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, PlainSerializer, WithJsonSchema

from qmlbench.core.spec import Spec


def as_list(given: Any) -> Any:
    return given if isinstance(given, list | tuple) else [given]


def _read_exact(shots: Any) -> Any:
    return None if str(shots).strip().lower() == "exact" else shots


def _ascending(values: list[int | None]) -> list[int | None]:
    return sorted(set(values), key=lambda value: value or 0)


Shots = Annotated[
    Annotated[int, Field(ge=1, le=10**9)] | None,
    BeforeValidator(_read_exact),
    PlainSerializer(lambda shots: shots or "exact"),
    WithJsonSchema({"anyOf": [{"type": "integer", "minimum": 1}, {"const": "exact"}]}),
]
_Ladder = (Field(min_length=1), BeforeValidator(as_list), AfterValidator(_ascending))
ShotCounts = Annotated[list[Shots], _Ladder[0], _Ladder[1], _Ladder[2]]
TrainSizes = Annotated[list[Annotated[int, Field(ge=1)]], _Ladder[0], _Ladder[1], _Ladder[2]]
Replicates = Annotated[int, Field(ge=1, le=1000)]


class BudgetOverrides(Spec):
    shots: ShotCounts | None = None
    """Shot counts in place of the study's."""
    train_sizes: TrainSizes | None = None
    """Training sizes in place of the study's."""
    replicates: Replicates | None = None
    """Replicates in place of the study's."""
