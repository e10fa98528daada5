"""The stand-in's devices: their capabilities, and a simulator that shares no code with qmlbench."""

import re

import numpy as np
from braket.circuits import gates

GARNET = "arn:aws:braket:eu-north-1::device/qpu/iqm/Garnet"
CEPHEUS = "arn:aws:braket:us-west-1::device/qpu/rigetti/Cepheus-1-108Q"
FORTE = "arn:aws:braket:us-east-1::device/qpu/ionq/Forte-Enterprise-1"
SV1 = "arn:aws:braket:::device/quantum-simulator/amazon/sv1"
PROGRAM, PROGRAM_SET = "braket.ir.openqasm.program", "braket.ir.openqasm.program_set"

_COMMON = ["h", "x", "y", "z", "s", "si", "t", "ti", "rx", "ry", "rz", "cnot", "swap"]
_GATES = {name.lower(): gate for name, gate in vars(gates).items() if isinstance(gate, type)}


def _capabilities(qubits, shots, price, operations, *, sets=False, unit="shot"):
    action = {PROGRAM: {"supportedOperations": _COMMON + operations}}
    if sets:
        action[PROGRAM_SET] = {"maximumExecutables": 100, "maximumTotalShots": 200_000}
    service = {"shotsRange": shots, "deviceCost": {"price": price, "unit": unit}}
    return {"service": service, "action": action, "paradigm": {"qubitCount": qubits}}


def devices():
    pairs, controlled = ["xx", "yy", "zz"], ["cz", "cswap"]
    return {
        GARNET: _capabilities(20, [1, 20_000], 0.00145, pairs + controlled, sets=True),
        CEPHEUS: _capabilities(107, [10, 50_000], 0.000425, controlled, sets=True),
        FORTE: _capabilities(36, [100, 5_000], 0.08, pairs),
        SV1: _capabilities(34, [0, 100_000], 0.075, pairs + controlled, unit="minute"),
    }


def parse(source, capabilities):
    """(qubits, gates, measured qubits) of a bound program, or a ValueError as the device gives."""
    header, *statements = filter(None, map(str.strip, source.split(";")))
    if not re.fullmatch(r"OPENQASM 3(\.0)?", header):
        raise ValueError("the program is not OpenQASM 3")
    width, applied, measured = 0, [], []
    for statement in statements:
        qubits = [int(qubit) for qubit in re.findall(r"q\[(\d+)\]", statement)]
        if declared := re.fullmatch(r"qubit\[(\d+)\] q", statement):
            width = int(declared[1])
        elif re.fullmatch(r"b\[\d+\] = measure q\[\d+\]", statement):
            measured += qubits
        elif not re.fullmatch(r"bit\[\d+\] b", statement):
            gate = re.fullmatch(r"(\w+)(?:\((.+)\))? q\[\d+\](?:, ?q\[\d+\])*", statement)
            if not gate or gate[1] not in capabilities["action"][PROGRAM]["supportedOperations"]:
                raise ValueError(f"the device does not support {statement!r}")
            applied.append((gate[1], [float(gate[2])] if gate[2] else [], qubits))
    if width > capabilities["paradigm"]["qubitCount"]:
        raise ValueError("the program has too many qubits")
    return width, applied, measured


def sample(program, shots, rng):
    """(shots, measured qubits) bits, using the SDK's own gate matrices."""
    width, applied, measured = program
    state = np.zeros([2] * width, complex)
    state.flat[0] = 1
    for name, angles, qubits in applied:
        k = len(qubits)
        matrix = _GATES[name](*angles).to_matrix().reshape([2] * 2 * k)
        state = np.moveaxis(
            np.tensordot(matrix, state, (range(k, 2 * k), qubits)), range(k), qubits
        )
    outcomes = rng.choice(state.size, shots, p=abs(state.ravel()) ** 2)
    return np.column_stack(np.unravel_index(outcomes, state.shape))[:, measured]
