"""Settings of Braket's local simulator."""

from typing import Literal

from qmlbench.backends.device import Device
from qmlbench.backends.spec import SimulatorSpec


class BraketLocal(SimulatorSpec):
    """Amazon Braket's local simulator. It needs no account and contacts nothing."""

    copies = 6
    gate_seconds = 5e-6

    kind: Literal["braket_local"] = "braket_local"

    def open(self) -> Device:
        from qmlbench.backends.braket_local.device import BraketLocalDevice

        return BraketLocalDevice(self)
