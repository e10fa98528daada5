"""The `noise` of a simulator."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from qmlbench.backends.noise.calibration import best_qubits, read_calibration
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Batch
from qmlbench.core.spec import InputFile, Spec

Chance = Annotated[float, Field(ge=0, le=1)]


class Noise(Spec):
    one_qubit: Chance = 0.0
    """Chance that a one-qubit gate leaves its qubit completely mixed (depolarising)."""
    two_qubit: Chance = 0.0
    """Chance that a two-qubit gate leaves both its qubits completely mixed."""
    amplitude_damping: Chance = 0.0
    """Chance that |1⟩ decays to |0⟩, on each qubit of each gate."""
    phase_damping: Chance = 0.0
    """λ on each qubit of each gate: coherences shrink by √(1 − λ)."""
    readout: Chance | tuple[Chance, Chance] = 0.0
    """Chance that a bit is misread, or the pair [0 read as 1, 1 read as 0]."""
    calibration: InputFile | None = None
    """A Braket device's capabilities (JSON), which give the error rates and the connectivity."""

    @property
    def gate_rates(self) -> tuple[float, ...]:
        return self.one_qubit, self.two_qubit, self.amplitude_damping, self.phase_damping

    @property
    def flips(self) -> tuple[float, float]:
        return self.readout if isinstance(self.readout, tuple) else (self.readout, self.readout)

    @model_validator(mode="after")
    def _refuse_none_or_both(self) -> Self:
        has_rates = any(self.gate_rates + self.flips)
        if self.calibration and has_rates:
            raise InputError("give either a `calibration` file or error rates, not both.")
        if not self.calibration and not has_rates:
            raise InputError(
                "every rate is 0, so this touches no gate. Set one, or remove `noise`."
            )
        if self.calibration:
            read_calibration(self.calibration)
        return self

    def check(self, qubits: int) -> None:
        """Raise an `InputError` unless the calibrated device has room for this many qubits."""
        if self.calibration:
            best_qubits(read_calibration(self.calibration), qubits)

    def check_touches(self, batch: Batch) -> None:
        """Raise an `InputError` if these circuits would run as though there were no noise."""
        damping = self.amplitude_damping + self.phase_damping
        on_one = batch.one_qubit_layers and self.one_qubit + damping
        on_two = batch.two_qubit_gates and self.two_qubit + damping
        if not (on_one or on_two or any(self.flips) or self.calibration):
            absent = "two-qubit " if batch.one_qubit_layers else "one-qubit " * bool(self.one_qubit)
            raise InputError(
                f"this backend's noise touches no gate: the circuit has no {absent}gates. "
                "Add a rate that applies to it, or run this model on a backend without noise."
            )
