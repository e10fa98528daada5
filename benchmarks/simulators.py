"""The `aer` and `braket_local` backends, against an expert's direct use of those libraries.

Each peer runs with the quickest of its library's options. With shots it saves probabilities and
draws from them in NumPy, which beats the library's sampler. Our training step is a whole step
through `fit`, and a peer's is its circuits alone.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from braket.default_simulator import DensityMatrixSimulation, StateVectorSimulation
from braket.default_simulator.gate_operations import BRAKET_GATES
from braket.default_simulator.noise_operations import Depolarizing, TwoQubitDepolarizing
from qiskit import QuantumCircuit

from benchmarks import born, variational
from benchmarks.direct import check_shots, features, problem, tuned_aer
from benchmarks.harness import Row, best_time
from benchmarks.noise import NOISE, aer_noise
from qmlbench import BornMachine, ProjectedKernel
from qmlbench.backends import open_backend
from qmlbench.backends.outcomes import marginal, per_bit
from qmlbench.backends.qasm import braket_name
from qmlbench.circuits.born import ising
from qmlbench.circuits.compiling import in_elementary_gates
from qmlbench.circuits.measurements import OverlapTest, overlap_circuit
from qmlbench.circuits.template import ROTATIONS, Gate, Template

SHOTS = 1024
PEERS = {"aer": "batched Aer", "braket_local": "Braket's engine, called directly"}

Simulate = Callable[[np.ndarray], np.ndarray]


def measure() -> Iterator[Row]:
    for name, qubits, rows in [
        ("zz", 4, 32),
        ("zz", 10, 100),
        ("reuploading", 8, 300),
        ("reuploading", 12, 50),
        ("zz", 16, 8),
    ]:
        yield _exact_gram("aer", name, qubits, rows)
    yield _literal_gram("aer", "fidelity", 6, 40)
    yield _literal_gram("aer", "fidelity", 6, 12, noise=NOISE)
    yield _literal_gram("aer", "fidelity", 6, 12, noise_model=aer_noise())
    for name, qubits, rows in [("zz", 4, 32), ("reuploading", 8, 32), ("zz", 14, 8)]:
        yield _exact_gram("braket_local", name, qubits, rows)
    yield _literal_gram("braket_local", "fidelity", 4, 6, noise=NOISE)
    for kind in PEERS:
        yield _exact_gram(kind, "reuploading", 18, 4)
        yield _literal_gram(kind, "swap", 5, 12)
        yield _projected_gram(kind, "heisenberg", 8, 50)
        yield _variational_step(kind, 5, 4)
        yield _born_step(kind, 8)


def _row(kind: str, work: str, ours: Callable, peer: Callable, steps: int = 1) -> Row:
    """The sides take turns, so that a change in the machine's load reaches both."""
    turns = [[best_time(side, budget=0.5, warm=False) for side in (ours, peer)] for _ in range(4)]
    our_time, peer_time = np.min(turns, axis=0).tolist()
    return Row(work, our_time / steps, PEERS[kind], peer_time, 1)


def _exact_gram(kind: str, name: str, qubits: int, rows: int) -> Row:
    template, angles = problem(name, qubits, rows)
    ours, states = (
        partial(open_backend(kind).overlaps, template, angles),
        _states(kind, template, angles),
    )

    def peer() -> np.ndarray:
        found = states(angles)
        return abs(found.conj() @ found.T) ** 2

    assert np.allclose(peer(), ours(), 0, 1e-10)
    return _row(kind, f"Exact Gram on `{kind}`, `{name}`, {qubits} qubits, {rows} rows", ours, peer)


def _projected_gram(kind: str, name: str, width: int, rows: int) -> Row:
    template, angles = problem(name, width, rows)
    ours = partial(ProjectedKernel(name, backend=kind), features(width, rows))
    states, n = _states(kind, template, angles), template.num_qubits

    def peer() -> np.ndarray:
        found = states(angles)
        split = [found.reshape(rows, 2**qubit, 2, -1) for qubit in range(n)]
        reduced = np.hstack([np.einsum("raib,rajb->rij", s, s.conj()) for s in split])
        return np.exp(-(abs(reduced[:, None] - reduced) ** 2).sum(axis=(2, 3)))

    assert np.allclose(peer(), ours(), 0, 1e-10)
    work = f"Exact projected Gram on `{kind}`, `{name}`, {n} qubits, {rows} rows"
    return _row(kind, work, ours, peer)


def _literal_gram(kind: str, test: OverlapTest, qubits: int, rows: int, **noise: object) -> Row:
    template, angles = problem("zz", qubits, rows)
    backend = open_backend({"kind": kind, "execution": "literal", **noise})
    ours = partial(backend.overlaps, template, angles, test=test, shots=SHOTS, left_ids=range(rows))
    upper = np.triu_indices(rows, 0 if noise else 1)
    pairs = np.hstack([angles[side] for side in upper])
    circuit = overlap_circuit(in_elementary_gates(template) if noise else template, test)
    read = [0] if test == "swap" else range(qubits)
    chances = _probabilities(kind, circuit, read, pairs, noisy=bool(noise))
    exact = open_backend({"kind": "native", "noise": NOISE if noise else None})
    kernel, floor = exact.overlaps(template, angles)[upper], 0.5 * (test == "swap")
    zeros = floor + (1 - floor) * kernel
    assert np.allclose(chances(pairs)[:, 0], zeros, 0, 1e-10)
    check_shots(floor + (1 - floor) * ours()[upper], zeros, SHOTS)
    title = f"Literal {'noisy ' * bool(noise)}{SHOTS:,}-shot {'SWAP ' * (test == 'swap')}Gram"
    model = " with a user's `NoiseModel`" * ("noise_model" in noise)
    work = f"{title} on `{kind}`{model}, ZZ map, {qubits} qubits, {rows} rows"
    rng = np.random.default_rng(0)
    return _row(kind, work, ours, lambda: rng.binomial(SHOTS, chances(pairs)[:, 0].clip(0, 1)))


def _variational_step(kind: str, qubits: int, batch: int, steps: int = 4) -> Row:
    settings = {"steps": steps, "shots": SHOTS, "batch_size": batch, "backend": kind}
    ours = partial(variational.fit_ours, qubits, batch, **settings)
    template = variational._network(qubits).template
    peer = _shifted(kind, template, [0], batch * (2 * (template.num_slots - qubits) + 1))
    work = f"Parameter-shift step on `{kind}`, {qubits} qubits, batch of {batch}, {SHOTS:,} shots"
    return _row(kind, work, ours, peer, steps)


def _born_step(kind: str, qubits: int, steps: int = 8) -> Row:
    machine = BornMachine(ansatz="ising", steps=steps, window=None, shots=SHOTS, backend=kind)
    template = ising(qubits)
    peer = _shifted(kind, template, range(qubits), 2 * template.num_slots + 1)
    work = f"Born machine's step on `{kind}`, `ising`, {qubits} qubits, {SHOTS:,} shots"
    return _row(kind, work, partial(machine.fit, born.samples(qubits)), peer, steps)


def _shifted(kind: str, template: Template, qubits: Sequence[int], circuits: int) -> Callable:
    """As many circuits as a step by parameter shift runs, with their shots."""
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, (circuits, template.num_slots))
    chances = _probabilities(kind, template, qubits, angles)
    ours = open_backend(kind).frequencies(template, angles, qubits=qubits)
    assert np.allclose(chances(angles), ours, 0, 1e-10)
    return lambda: rng.multinomial(SHOTS, chances(angles))


def _states(kind: str, template: Template, trial: np.ndarray) -> Simulate:
    if kind == "aer":
        save = QuantumCircuit.save_statevector
        run = tuned_aer(template, save, trial, shots=1, method="statevector")
        return lambda rows: np.array([row.data.statevector.data for row in run(rows).results])
    operations = _braket_operations(template, noisy=False)

    def states(batch_size: int, rows: np.ndarray) -> np.ndarray:
        found = []
        for row in rows.tolist():
            simulation = StateVectorSimulation(template.num_qubits, 0, batch_size)
            simulation.evolve(operations(row))
            found.append(simulation.state_vector)
        return np.array(found)

    candidates = [partial(states, batch_size) for batch_size in (1, 10, 50)]
    return min(candidates, key=lambda run: best_time(lambda: run(trial[:4]), repeats=2))


def _probabilities(
    kind: str, template: Template, qubits: Sequence[int], trial: np.ndarray, *, noisy: bool = False
) -> Simulate:
    def by_aer(rows: np.ndarray) -> np.ndarray:
        return np.array([row.data.probabilities for row in run(rows).results])

    def diagonal(row: list[float]) -> np.ndarray:
        simulation = DensityMatrixSimulation(template.num_qubits, 0)
        simulation.evolve(operations(row))
        return simulation.probabilities

    def by_braket_dm(rows: np.ndarray) -> np.ndarray:
        return marginal(np.array([diagonal(row) for row in rows.tolist()]), qubits)

    if kind == "aer":
        method = {"method": "density_matrix", "noise_model": aer_noise()}
        save = partial(QuantumCircuit.save_probabilities, qubits=list(qubits)[::-1])
        options = method if noisy else {"method": "statevector"}
        run, exact = tuned_aer(template, save, trial[:80], shots=1, **options), by_aer
    elif noisy:
        operations, exact = _braket_operations(template, noisy=True), by_braket_dm
    else:
        states = _states(kind, template, trial)
        return lambda rows: marginal(abs(states(rows)) ** 2, qubits)
    flip = NOISE["readout"]
    misreading = np.array([[[1 - flip, flip], [flip, 1 - flip]]] * len(qubits))
    return (lambda rows: per_bit(misreading, exact(rows))) if noisy else exact


def _braket_operations(template: Template, *, noisy: bool) -> Callable[[list[float]], list]:
    """A row's operations, of which those without a parameter are made only once."""

    def steps(gate: Gate) -> Iterator:
        make = partial(BRAKET_GATES[braket_name(gate)], gate.qubits)
        if gate.slot >= 0:
            yield lambda row: make(gate.sign * row[gate.slot])
        else:
            yield make(gate.angle) if gate.name in ROTATIONS else make()
        if noisy and len(gate.qubits) == 1:
            yield Depolarizing(gate.qubits, NOISE["one_qubit"] * 3 / 4)
        elif noisy:
            yield TwoQubitDepolarizing(gate.qubits, NOISE["two_qubit"] * 15 / 16)

    made = [step for gate in template.gates for step in steps(gate)]
    return lambda row: [step(row) if callable(step) else step for step in made]
