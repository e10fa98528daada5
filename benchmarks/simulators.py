"""The `aer` and `braket_local` backends, against an expert's direct use of those libraries."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from braket.default_simulator import StateVectorSimulation
from braket.default_simulator.gate_operations import BRAKET_GATES
from braket.devices import LocalSimulator
from braket.ir.openqasm import Program
from qiskit import QuantumCircuit

from benchmarks.direct import check_shots, per_pair_aer, problem, tuned_aer
from benchmarks.harness import Row, against_fastest, best_time
from benchmarks.noise import NOISE, aer_noise
from qmlbench.backends import open_backend
from qmlbench.backends.qasm import braket_name, programs
from qmlbench.circuits.template import ROTATIONS, Template

SHOTS = 1024


def measure() -> Iterator[Row]:
    for name, qubits, rows in [
        ("zz", 4, 32),
        ("zz", 10, 100),
        ("reuploading", 8, 300),
        ("zz", 16, 8),
    ]:
        yield _exact_gram("aer", name, qubits, rows, _aer_states)
    yield _literal_gram("Literal", 40, {}, method="statevector")
    yield _literal_gram(
        "Literal noisy", 12, {"noise": NOISE}, method="density_matrix", noise_model=aer_noise()
    )
    for name, qubits, rows in [("zz", 4, 32), ("reuploading", 8, 32), ("zz", 14, 8)]:
        yield _exact_gram("braket_local", name, qubits, rows, _braket_states)


def _exact_gram(kind: str, name: str, qubits: int, rows: int, peers_of: Callable) -> Row:
    template, angles = problem(name, qubits, rows)
    ours = partial(open_backend(kind).overlaps, template, angles)
    times = {}
    for peer, states in peers_of(template, angles).items():
        gram = partial(_gram, states, angles)
        assert np.allclose(gram(), ours(), 0, 1e-10)
        times[peer] = best_time(gram, warm=False)
    work = f"Exact Gram on `{kind}`, `{name}`, {qubits} qubits, {rows} rows"
    return against_fastest(work, best_time(ours), times, 1)


def _gram(states: Callable[[np.ndarray], list], angles: np.ndarray) -> np.ndarray:
    found = np.array(states(angles))
    return abs(found.conj() @ found.T) ** 2


def _aer_states(template: Template, angles: np.ndarray) -> dict[str, Callable]:
    run = tuned_aer(
        template, QuantumCircuit.save_statevector, angles, shots=1, method="statevector"
    )
    return {"batched Aer": lambda rows: [row.data.statevector.data for row in run(rows).results]}


def _braket_states(template: Template, angles: np.ndarray) -> dict[str, Callable]:
    def by_engine(row: np.ndarray) -> np.ndarray:
        simulation, operations = StateVectorSimulation(template.num_qubits, 0, 1), []
        for gate in template.gates:
            angle = gate.sign * row[gate.slot] if gate.slot >= 0 else gate.angle
            arguments = [angle] if gate.name in ROTATIONS else []
            operations.append(BRAKET_GATES[braket_name(gate)](gate.qubits, *arguments))
        simulation.evolve(operations)
        return simulation.state_vector

    def by_openqasm(text: str) -> np.ndarray:
        source = text.replace("bit[0] b;", "") + "\n#pragma braket result state_vector"
        return simulator.run(Program(source=source), shots=0).result().values[0]

    simulator = LocalSimulator()
    return {
        "Braket's engine, called directly": lambda rows: [by_engine(row) for row in rows],
        "LocalSimulator": lambda rows: [
            by_openqasm(text) for text in programs(template, rows, [], BRAKET_GATES)
        ],
    }


def _literal_gram(title: str, rows: int, settings: dict, **options: object) -> Row:
    template, angles = problem("zz", 6, rows)
    backend = open_backend({"kind": "aer", "execution": "literal", **settings})
    ours = partial(backend.overlaps, template, angles, shots=SHOTS, left_ids=range(rows))
    peer = per_pair_aer(template, angles, SHOTS, diagonal=backend.noisy, **options)
    upper = np.triu_indices(rows, 0 if backend.noisy else 1)
    exact = open_backend({"kind": "native", **settings}).overlaps(template, angles)[upper]
    for sampled in (ours()[upper], peer()):
        check_shots(sampled, exact, SHOTS)
    work = f"{title} {SHOTS:,}-shot Gram on `aer`, ZZ map, 6 qubits, {rows} rows"
    times = [best_time(side, warm=False) for side in (ours, peer)]
    return Row(work, times[0], "per-pair batched Aer", times[1], 1)
