"""Aer driven as an expert would: one circuit of plain parameters, every row bound in one job."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from qiskit import QuantumCircuit
from qiskit.result import Result
from qiskit_aer import AerSimulator

from benchmarks.harness import best_time
from qmlbench.backends.simulator import library_threads
from qmlbench.circuits.compiling import in_elementary_gates
from qmlbench.circuits.encodings import build_encoding
from qmlbench.circuits.template import Template

Run = Callable[[np.ndarray], Result]

_FUSIONS: list[dict] = [
    {},
    {"fusion_enable": False},
    {"fusion_threshold": 4, "fusion_max_qubit": 2},
    {"fusion_threshold": 4, "fusion_max_qubit": 3},
]


def features(qubits: int, rows: int) -> np.ndarray:
    return np.random.default_rng(0).uniform(-np.pi / 2, np.pi / 2, (rows, qubits))


def problem(name: str, qubits: int, rows: int) -> tuple[Template, np.ndarray]:
    """An encoding's template, and the angles of its `features`."""
    encoding = build_encoding(name, qubits)
    return encoding.template, encoding.angles(features(qubits, rows))


def tuned_aer(
    template: Template,
    finish: Callable[[QuantumCircuit], object],
    trial: np.ndarray,
    **options: object,
) -> Run:
    """Run `template` and then `finish`, with the settings that are quickest on `trial` angles."""
    signs = np.ones(template.num_slots)
    for gate in template.gates:
        if gate.slot >= 0:
            signs[gate.slot] = gate.sign
    circuit = replace(template, gates=tuple(g._replace(sign=1) for g in template.gates)).to_qiskit()
    finish(circuit)
    simulator = AerSimulator(max_parallel_threads=library_threads(), **options)
    parameters = list(circuit.parameters)

    def run(angles: np.ndarray, **settings: object) -> Result:
        binds = dict(zip(parameters, (angles * signs).T.tolist(), strict=True))
        return simulator.run(circuit, [binds], **settings).result()

    candidates = [
        partial(
            run, runtime_parameter_bind_enable=late, max_parallel_experiments=experiments, **fusion
        )
        for late in (False, True)
        for experiments in (0, 1)
        for fusion in _FUSIONS
    ]
    return min(candidates, key=lambda run: best_time(lambda: run(trial), repeats=2, warm=False))


def per_pair_aer(
    template: Template, angles: np.ndarray, shots: int, *, diagonal: bool, **options: object
) -> Callable[[], np.ndarray]:
    """The sampled upper triangle of a Gram matrix, as a vector, from a circuit a pair."""
    if "noise_model" in options:
        template = in_elementary_gates(template)  # the gates that noise is defined on
    left, right = np.triu_indices(len(angles), 0 if diagonal else 1)
    pairs = np.hstack([angles[left], angles[right]])
    circuit = template.then(template.inverse())
    run = tuned_aer(circuit, QuantumCircuit.measure_all, pairs[:40], shots=shots, **options)
    return lambda: np.array([row.data.counts.get("0x0", 0) for row in run(pairs).results]) / shots


def check_shots(sampled: np.ndarray, exact: np.ndarray, shots: int) -> None:
    """The estimates must scatter about the exact values as binomial draws do."""
    variance = exact * (1 - exact) / shots
    assert abs((sampled - exact).sum()) < 5 * np.sqrt(variance.sum())
    assert abs(((sampled - exact) ** 2 - variance).sum()) < 6 * np.sqrt(2 * (variance**2).sum())
