"""The settings that every backend shares."""

import os
from numbers import Real
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from qmlbench.backends.device import Device
from qmlbench.backends.mitigation import Mitigation
from qmlbench.backends.noise.spec import Noise
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Ledger
from qmlbench.core.spec import Spec

GIB = 2**30
MOST_SHOTS = 10**9


class BackendSpec(Spec):
    paid: ClassVar[bool] = False
    unkeyed: ClassVar[set[str]] = set()  # settings that change no result, and so rerun nothing
    gate_seconds: ClassVar[float] = 0.0  # rough overhead of each gate run, to size jobs

    kind: str
    execution: Literal["shortcuts", "literal"] = "shortcuts"
    """`literal` makes a simulator run every circuit that it bills, as a QPU must."""
    noise: Noise | None = None
    """Simulated noise: error rates, or a Braket device's calibration file."""
    mitigation: Mitigation | None = None
    """Any of `readout`, `rescale` and `zne`, as a name, a list or a mapping of settings."""

    @property
    def noisy(self) -> bool:
        """Whether states may be mixed, so that a kernel's diagonal has to be measured."""
        return self.paid or self.noise is not None

    @property
    def has_adjoint(self) -> bool:
        """Whether an exact gradient takes one backward sweep, in place of shifted circuits."""
        return False

    @model_validator(mode="after")
    def _refuse_idle_mitigation(self) -> Self:
        if self.mitigation and not self.noisy:
            raise InputError("there is no noise to mitigate. Add `noise`, or remove `mitigation`.")
        return self

    def open(self) -> Device:
        raise NotImplementedError

    def check(self, qubits: int, shots: int | None) -> None:
        """Raise an `InputError` unless circuits of this width can run with these shots."""
        whole = isinstance(shots, Real) and 1 <= shots <= MOST_SHOTS and shots % 1 == 0
        if shots is not None and not whole:
            raise InputError(
                f"shots must be a whole number from 1 to {MOST_SHOTS:,}, or None for exact "
                f"results, not {shots!r}."
            )

    def memory_bytes(self, qubits: int, rows: int) -> int:
        """The most that the backend itself holds while it works on `rows` rows."""
        return 0

    def billed(self, ledger: Ledger) -> Ledger:
        """A bound on what the circuits in `ledger` become once mitigation has added its own."""
        return self.mitigation.billed(ledger) if self.mitigation else ledger


class SimulatorSpec(BackendSpec):
    copies: ClassVar[int] = 4  # of a state, held while one circuit is simulated and read out

    memory_gb: float | None = Field(None, gt=0)
    """Refuse circuits that need more memory than this. By default, all that this machine has."""

    def check(self, qubits: int, shots: int | None) -> None:
        super().check(qubits, shots)
        machine = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
        limit = self.memory_gb * GIB if self.memory_gb else machine
        if (needed := self.memory_bytes(qubits, 1)) > limit:
            widest = max(n for n in range(64) if not n or self.memory_bytes(n, 1) <= limit)
            amount = f"{needed / GIB:,.1f} GiB" if needed < 2**80 else "over 10^15 GiB"
            raise InputError(
                f"simulating {qubits} {'noisy ' * self.noisy}qubits needs {amount} of memory, and "
                f"{limit / GIB:,.1f} GiB is available, enough for {widest} qubits. Reduce the "
                "dataset with `features: N`, or use an encoding with fewer qubits, as `amplitude`."
            )
        if self.noise:
            self.noise.check(qubits)

    def memory_bytes(self, qubits: int, rows: int) -> int:
        state = 16 << (2 * qubits if self.noisy else qubits)
        return self.copies * state + min(2 * rows * state, 2 * GIB)  # `gram.BUDGET`
