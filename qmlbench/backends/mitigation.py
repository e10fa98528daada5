"""Error mitigation: its settings, its extra circuits and its arithmetic. It needs counts only."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from math import prod
from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from qmlbench.circuits.template import Template
from qmlbench.core.budgets import as_list
from qmlbench.core.errors import InputError, suggest
from qmlbench.core.ledger import Batch, Ledger
from qmlbench.core.spec import Spec

_METHODS = ("readout", "rescale", "zne")


class Mitigation(Spec):
    readout: bool = False
    """Undo each qubit's misreading, as measured by two calibration circuits."""
    calibration_shots: int = Field(1000, ge=1, le=10**9)
    """Shots of each calibration circuit. An exact run calibrates exactly."""
    rescale: bool = False
    """Undo the depolarising of a kernel, as measured by each row's overlap with itself."""
    zne: tuple[int, ...] = ()
    """Odd factors by which to lengthen circuits, to extrapolate to no noise. `true` is [1, 3]."""

    @model_validator(mode="before")
    @classmethod
    def _read_names(cls, given: Any) -> Any:
        if not isinstance(given, str | list | tuple):
            return given
        for name in as_list(given):
            if name not in _METHODS:
                raise InputError(f"unknown mitigation {name!r}. {suggest(name, _METHODS)}")
        return dict.fromkeys(as_list(given), True)

    @field_validator("zne", mode="before")
    @classmethod
    def _read_switch(cls, given: Any) -> Any:
        return ((1, 3) if given else ()) if isinstance(given, bool) else given

    @model_validator(mode="after")
    def _refuse_unusable_factors(self) -> Self:
        usable = set(self.zne) & set(range(1, 16, 2))
        if self.zne and not 2 <= len(usable) == len(self.zne):
            raise InputError(
                "`zne` needs two or more different odd factors up to 15, as [1, 3, 5]."
            )
        return self

    def billed(self, ledger: Ledger) -> Ledger:
        """A bound on the circuits that those in `ledger` become."""
        batches: Counter[Batch] = Counter()
        for batch, times in ledger.batches.items():
            # A block of L x R kernel entries also needs L + R <= L R + 1 diagonal ones.
            sizes = (batch.circuits, batch.circuits + 1) if self.rescale else (batch.circuits,)
            for factor in self.zne or (1,):
                for circuits in sizes:
                    batches[_lengthened(batch, factor)._replace(circuits=circuits)] += times
        if self.readout:
            for qubits, shots in {(b.qubits, self.shots_to_calibrate(b.shots)) for b in batches}:
                batches[calibration_batch(qubits, shots)] += 2
        return replace(ledger, batches=dict(batches))

    def shots_to_calibrate(self, shots: int | None) -> int | None:
        return shots and self.calibration_shots


def _lengthened(batch: Batch, factor: int) -> Batch:
    return batch._replace(
        two_qubit_gates=factor * batch.two_qubit_gates,
        one_qubit_layers=factor * batch.one_qubit_layers,
        two_qubit_layers=factor * batch.two_qubit_layers,
    )


def calibration_batch(qubits: int, shots: int | None) -> Batch:
    """One of the two circuits that prepare all zeros and all ones."""
    return Batch(1, shots, qubits, one_qubit_layers=1)


@lru_cache(maxsize=256)
def folded(template: Template, factor: int) -> Template:
    """U (U† U)…: the same unitary with `factor` times the gates, and the angles that often."""
    if factor == 1:
        return template
    return folded(template, factor - 2).then(template.inverse()).then(template)


def extrapolation_weights(factors: Sequence[int]) -> list[float]:
    """Richardson's: the polynomial through the results at these factors, read off at 0."""
    return [prod(other / (other - f) for other in factors if other != f) for f in factors]


def rescaled(kernel: np.ndarray, left: np.ndarray, right: np.ndarray, floor: float) -> np.ndarray:
    """Invert k' = s k + (1 − s) floor for a (L, R) block (Hubregtsen et al. 2022).

    `left` (L,) and `right` (R,) are the rows' measured overlaps with themselves, where k = 1; an
    entry's survival s is the geometric mean of its two rows'.
    """
    # A row that has sunk to the floor has nothing to restore, and must not amplify without limit.
    a, b = (np.sqrt(np.maximum((own - floor) / (1 - floor), 0.01)) for own in (left, right))
    return (kernel - floor) / np.outer(a, b) + floor
