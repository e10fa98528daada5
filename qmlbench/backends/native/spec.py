"""Settings of the built-in simulator."""

from typing import Literal

from qmlbench.backends.device import Device
from qmlbench.backends.spec import SimulatorSpec


class Native(SimulatorSpec):
    """The built-in simulator: the fastest, and the only one with adjoint gradients."""

    kind: Literal["native"] = "native"

    @property
    def has_adjoint(self) -> bool:
        return self.execution == "shortcuts" and not self.noisy

    def open(self) -> Device:
        from qmlbench.backends.native.device import NativeSimulator

        return NativeSimulator(self)
