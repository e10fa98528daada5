"""Running templates on Aer: one parametrised circuit, with every row bound in one job."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from qiskit.circuit import Instruction, Parameter, QuantumCircuit
from qiskit.quantum_info import SuperOp
from qiskit_aer import AerSimulator
from qiskit_aer.noise import amplitude_damping_error, depolarizing_error, phase_damping_error

from qmlbench.backends.aer.spec import Aer
from qmlbench.backends.aer.user_noise import UserNoise
from qmlbench.backends.merging import merged
from qmlbench.backends.simulator import Simulator, library_threads
from qmlbench.circuits.compiling import elementary
from qmlbench.circuits.template import ROTATIONS, Gate, Template
from qmlbench.core.errors import InputError

_WIDE = 14  # from this many qubits Aer's threads share one state; below, each takes whole rows


class _Job:
    """A circuit in which every angle is a plain parameter: Aer binds expressions row by row."""

    def __init__(self, width: int) -> None:
        self.circuit = QuantumCircuit(width)
        self._sources: dict[Parameter, tuple[int, int]] = {}

    def add(self, gate: Gate, wires: Iterable[int]) -> None:
        angles: list[Any] = [gate.angle] if gate.name in ROTATIONS else []
        if gate.slot >= 0:
            slots = range(gate.slot, gate.slot + (3 if gate.name == "u" else 1))
            angles = [Parameter(f"a{slot}") for slot in slots]
            self._sources |= {p: (slot, gate.sign) for p, slot in zip(angles, slots, strict=True)}
        getattr(self.circuit, gate.name)(*angles, *wires)

    def binds(self, angles: np.ndarray) -> dict[Parameter, list[float]]:
        slots, signs = np.array(list(self._sources.values()), int).reshape(-1, 2).T
        return dict(zip(self._sources, (angles[:, slots] * signs).T.tolist(), strict=True))


class AerDevice(Simulator):
    def __init__(self, spec: Aer) -> None:
        super().__init__(spec)
        self._options = {**spec.options, "method": spec.method}
        self._aer = AerSimulator(**self._options)
        self._user_noise = None
        if spec.noise_model is not None:
            self.noise = self._user_noise = UserNoise(spec.noise_model)
            self._aer.set_options(noise_model=self._user_noise.model)
        self._noisy_job = lru_cache(maxsize=64)(self._build_noisy_job)

    def states(self, template: Template, angles: np.ndarray) -> np.ndarray:
        return self._pure(template, angles, None).astype(complex, copy=False)

    def pure_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        return self._pure(template, angles, tuple(qubits))

    def noisy_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        return self._execute(self._noisy_job(template, tuple(qubits)), angles)

    def _pure(
        self, template: Template, angles: np.ndarray, qubits: tuple[int, ...] | None
    ) -> np.ndarray:
        job = _pure_job(template, qubits, self._options["method"] == "statevector")
        return self._execute(job, merged(template).angles(angles))

    def _build_noisy_job(self, template: Template, qubits: tuple[int, ...]) -> _Job:
        assert self.noise
        job = _Job(template.num_qubits)
        for gate, rates in zip(template.gates, self.noise.channels(template), strict=True):
            job.add(gate, gate.qubits)
            if rates.any():
                job.circuit.append(_channel(len(gate.qubits), *rates), gate.qubits)
        if self._user_noise:
            job.circuit = self._user_noise.translate(job.circuit)
        job.circuit.save_probabilities(qubits[::-1], label="result")
        return job

    def _execute(self, job: _Job, angles: np.ndarray) -> np.ndarray:
        """The saved result of each row."""
        method, binds = self._options["method"], job.binds(angles)
        is_wide = job.circuit.num_qubits * (2 if method == "density_matrix" else 1) >= _WIDE
        defaults = {
            "max_parallel_threads": library_threads(),
            "max_parallel_experiments": 1 if is_wide else 0,
            "runtime_parameter_bind_enable": method == "statevector" and not is_wide,
            "enable_truncation": False,
        }
        options = {key: value for key, value in defaults.items() if key not in self._options}
        result = self._aer.run(job.circuit, [binds] if binds else None, shots=1, **options).result()
        if not result.success:
            raise InputError(f"Aer could not run this circuit: {result.status}")
        saved = np.array([np.asarray(row.data.result) for row in result.results])
        return saved if binds else np.repeat(saved, len(angles), axis=0)


@lru_cache(maxsize=64)
def _pure_job(template: Template, qubits: tuple[int, ...] | None, has_cswap: bool) -> _Job:
    """Saves the probabilities of `qubits`, or else the state."""
    job, last = _Job(template.num_qubits), template.num_qubits - 1
    for gate in merged(template).gates:
        for part in elementary([gate]) if gate.name == "cswap" and not has_cswap else [gate]:
            job.add(part, [last - qubit for qubit in part.qubits])  # Aer's qubit 0 is the last bit
    if qubits is None:
        job.circuit.save_statevector(label="result")
    else:
        job.circuit.save_probabilities([last - qubit for qubit in qubits[::-1]], label="result")
    return job


@lru_cache(maxsize=1024)
def _channel(width: int, depolarising: float, *dampings: float) -> Instruction:
    """A row of `NoiseModel.channels` as one instruction, composed from Aer's own channels."""
    channel = SuperOp(depolarizing_error(depolarising, width))
    for qubit in range(width):
        channel = channel.compose(SuperOp(amplitude_damping_error(dampings[2 * qubit])), [qubit])
        channel = channel.compose(SuperOp(phase_damping_error(dampings[2 * qubit + 1])), [qubit])
    return Instruction("superop", width, 0, [channel.data])
