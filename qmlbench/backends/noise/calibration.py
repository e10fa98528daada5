"""Error rates and connectivity from a Braket device's capabilities, and the best qubits to use."""

import json
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from pathlib import Path
from typing import Any

from qmlbench.core.errors import InputError

_UNCALIBRATED = 0.5  # the fidelity that a provider reports for a part that is out of use
_BEAM = 128


@dataclass(frozen=True, eq=False)
class Calibration:
    """Depolarising rates and readout flips of the working parts, by the device's own names."""

    one_qubit: dict[str, float]
    two_qubit: dict[frozenset[str], float]
    flips: dict[str, tuple[float, float]]  # 0 read as 1, and 1 read as 0


def read_calibration(path: Path) -> Calibration:
    try:
        return _parse(path.read_bytes())
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(
            f"{path} is not the calibration of a gate-based Braket QPU: {cause}. Save one with "
            "`aws braket get-device`, or from `AwsDevice(arn).properties.json()`."
        ) from None


@lru_cache(maxsize=16)
def _parse(content: bytes) -> Calibration:
    device = json.loads(content)
    device = device.get("deviceCapabilities", device)  # GetDevice's reply holds them as a string
    device = json.loads(device) if isinstance(device, str) else device
    paradigm, stated = device["paradigm"], device["standardized"]
    if not stated:
        raise KeyError("standardized")
    graph = paradigm["connectivity"]["connectivityGraph"]
    names = sorted({*graph, *(name for near in graph.values() for name in near)}, key=int)
    pairs = [(a, b) for a in graph for b in graph[a]]
    if paradigm["connectivity"]["fullyConnected"]:
        names = names or [str(qubit) for qubit in range(paradigm["qubitCount"])]
        pairs = list(combinations(names, 2))

    one_qubit, flips = {}, {}
    for name in names:
        gate, up, down = _qubit_figures(device, name)
        if gate > _UNCALIBRATED and up + down < 2 * _UNCALIBRATED:
            one_qubit[name], flips[name] = 2 * (1 - gate), (up, down)
    two_qubit = {
        frozenset(pair): 4 / 3 * (1 - gate)  # a fidelity F is a depolarising rate (1 − F) d/(d − 1)
        for pair in pairs
        if set(pair) <= set(one_qubit) and (gate := _pair_fidelity(stated, *pair)) > _UNCALIBRATED
    }
    if not one_qubit:
        raise ValueError("no qubit has both a gate and a readout fidelity")
    return Calibration(one_qubit, two_qubit, flips)


def _qubit_figures(device: dict[str, Any], name: str) -> tuple[float, float, float]:
    """A qubit's gate fidelity and readout flips: its own where stated, or else the device's."""
    stated = device["standardized"]
    listed = (stated.get("oneQubitProperties") or {}).get(name, {}).get("oneQubitFidelity", [])
    own = {(entry.get("fidelityType") or {}).get("name"): _fidelity([entry]) for entry in listed}
    # IonQ states its one-qubit fidelity only in its own section.
    ionq = ((device.get("provider") or {}).get("fidelity") or {}).get("1Q", {}).get("mean", 0.0)
    gate = own.get("SIMULTANEOUS_RANDOMIZED_BENCHMARKING") or own.get("RANDOMIZED_BENCHMARKING")
    gate = gate or _fidelity(stated.get("singleQubitFidelity") or [{"fidelity": ionq}])
    misread = 1 - own.get("READOUT", _fidelity(stated.get("readoutFidelity")))
    return gate, own.get("READOUT_ERROR_0_TO_1", misread), own.get("READOUT_ERROR_1_TO_0", misread)


def _pair_fidelity(stated: dict[str, Any], a: str, b: str) -> float:
    pairs = stated.get("twoQubitProperties") or {}
    listed = (pairs.get(f"{a}-{b}") or pairs.get(f"{b}-{a}") or stated).get("twoQubitGateFidelity")
    # A Clifford takes several native gates, so its figure is the last resort.
    return _fidelity(
        sorted(listed or [], key=lambda entry: "Clifford" in entry.get("gateName", ""))
    )


def _fidelity(entries: list[dict[str, Any]] | None) -> float:
    """The first of the entries' values, or 0 if there is none."""
    value = float(entries[0]["fidelity"]) if entries else 0.0
    if not 0 <= value <= 1:
        raise ValueError(f"{value} is no fidelity between 0 and 1")
    return value


@lru_cache(maxsize=256)
def best_qubits(device: Calibration, width: int) -> tuple[str, ...]:
    """`width` connected qubits with little error: a chain if possible, and one that closes loops.

    They depend on the width alone, so a readout calibration runs where the circuits do.
    """
    alone = {name: rate + sum(device.flips[name]) / 2 for name, rate in device.one_qubit.items()}
    links: dict[str, dict[str, float]] = {name: {} for name in alone}
    for pair, rate in device.two_qubit.items():
        a, b = sorted(pair)
        links[a][b] = links[b][a] = rate
    beam: list[tuple[float, tuple[str, ...]]] = sorted((alone[q], (q,)) for q in alone)
    for size in range(1, width):
        grown: dict[tuple[frozenset[str], str], tuple[float, tuple[str, ...]]] = {}
        for cost, patch in beam:
            for new in {near for name in patch for near in links[name]}.difference(patch):
                joins = [links[new][name] for name in patch if name in links[new]]
                branches = patch[-1] not in links[new]
                # Circuits hold several two-qubit gates a qubit, and a second coupler saves swaps.
                step = alone[new] + 4 * sum(joins) / len(joins) ** 2 + branches
                key, option = (frozenset(patch), new), (cost + step, (*patch, new))
                grown[key] = min(option, grown.get(key, option))
        if not (beam := sorted(grown.values())[:_BEAM]):
            raise InputError(
                f"the circuit needs {width} qubits, and the calibrated device has {size} working "
                "ones that are connected. Reduce the dataset with `features: N`."
            )
    return beam[0][1]
