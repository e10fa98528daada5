"""Running templates on Aer: one parametrised circuit, with every row bound in one job."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from qiskit.circuit import Instruction, Parameter, QuantumCircuit
from qiskit.quantum_info import SuperOp
from qiskit_aer import AerSimulator
from qiskit_aer.jobs import utils
from qiskit_aer.noise import amplitude_damping_error, depolarizing_error, phase_damping_error

from qmlbench.backends.aer.spec import Aer
from qmlbench.backends.aer.user_noise import UserNoise
from qmlbench.backends.merging import merged
from qmlbench.backends.simulator import CHUNK_NUMBERS, Block, Simulator, library_threads, real_form
from qmlbench.circuits.compiling import elementary
from qmlbench.circuits.measurements import OverlapTest
from qmlbench.circuits.template import ROTATIONS, Gate, Template
from qmlbench.core.errors import InputError

_WIDE = 14  # from this many qubits Aer's threads share one state; below, each takes whole rows


class _Job:
    """A circuit in which every angle is a plain parameter: Aer binds expressions row by row.

    Aer's qubit 0 is the last bit of an index, so the qubits are `mirrored` to make it the first.
    """

    def __init__(self, width: int, *, mirrored: bool = True) -> None:
        self.circuit = QuantumCircuit(width)
        self._wires = range(width)[:: -1 if mirrored else 1]
        self._sources: dict[Parameter, tuple[int, int]] = {}

    def add(self, gate: Gate) -> None:
        angles: list[Any] = [gate.angle] if gate.name in ROTATIONS else []
        if gate.slot >= 0:
            slots = range(gate.slot, gate.slot + (3 if gate.name == "u" else 1))
            angles = [Parameter(f"a{slot}") for slot in slots]
            self._sources |= {p: (slot, gate.sign) for p, slot in zip(angles, slots, strict=True)}
        getattr(self.circuit, gate.name)(*angles, *self._on(gate.qubits))

    def add_channel(self, matrix: np.ndarray, qubits: Sequence[int]) -> None:
        self.circuit.append(Instruction("superop", len(qubits), 0, [matrix]), self._on(qubits))

    def save_probabilities(self, qubits: Sequence[int]) -> None:
        self.circuit.save_probabilities(self._on(qubits[::-1]), label="result")

    def binds(self, angles: np.ndarray) -> dict[Parameter, list[float]]:
        slots, signs = np.array(list(self._sources.values()), int).reshape(-1, 2).T
        return dict(zip(self._sources, (angles[:, slots] * signs).T.tolist(), strict=True))

    def _on(self, qubits: Sequence[int]) -> list[int]:
        return [self._wires[qubit] for qubit in qubits]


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
        self._backward_job = lru_cache(maxsize=4)(self._build_backward_job)

    def states(self, template: Template, angles: np.ndarray) -> np.ndarray:
        return self._pure(template, angles, None)

    def pure_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        return self._pure(template, angles, tuple(qubits))

    def noisy_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        return self._execute(self._noisy_job(template, tuple(qubits)), angles)

    def densities(self, template: Template, angles: np.ndarray) -> np.ndarray:
        return self._execute(self._noisy_job(template, None), angles)

    def effects(self, template: Template, angles: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self._execute(self._backward_job(template, tuple(values)), angles)

    def factorised(self, template: Template, test: OverlapTest, factor: int) -> Block | None:
        # Aer applies a user's model itself, and only forwards.
        return None if self._user_noise else super().factorised(template, test, factor)

    def _pure(
        self, template: Template, angles: np.ndarray, qubits: tuple[int, ...] | None
    ) -> np.ndarray:
        job = _pure_job(template, qubits, self._options["method"] == "statevector")
        return self._execute(job, merged(template).angles(angles))

    def _build_noisy_job(self, template: Template, qubits: tuple[int, ...] | None) -> _Job:
        """Saves the probabilities of `qubits`, or else the density matrix."""
        assert self.noise
        job = _Job(template.num_qubits, mirrored=not self._user_noise)  # a model names its qubits
        for gate, rates in zip(template.gates, self.noise.channels(template), strict=True):
            job.add(gate)
            if rates.any():
                job.add_channel(_channel(len(gate.qubits), *rates), gate.qubits)
        if self._user_noise:
            job.circuit = self._user_noise.translate(job.circuit)
        if qubits is None:
            job.circuit.save_density_matrix(label="result")
        else:
            job.save_probabilities(qubits)
        return job

    def _build_backward_job(self, template: Template, values: tuple[float, ...]) -> _Job:
        assert self.noise
        width = template.num_qubits
        job, start = _Job(width), np.diag(np.array(values, complex))
        # Aer's engine is linear in its matrix; only its front end insists on states and channels.
        job.circuit.append(Instruction("set_density_matrix", width, 0, [start]), range(width))
        for gate, rates in zip(
            template.gates[::-1], self.noise.channels(template)[::-1], strict=True
        ):
            if rates.any():
                job.add_channel(_channel(len(gate.qubits), *rates).conj().T, gate.qubits)
            job.add(gate.inverse())
        job.circuit.save_density_matrix(label="result")
        return job

    def _execute(self, job: _Job, angles: np.ndarray) -> np.ndarray:
        """The saved result of each row, a matrix in its `real_form`."""
        method = self._options["method"]
        bits = job.circuit.num_qubits * (2 if method == "density_matrix" else 1)
        defaults = {
            "max_parallel_threads": library_threads(),
            "max_parallel_experiments": 1 if bits >= _WIDE else 0,
            "runtime_parameter_bind_enable": method in ("statevector", "density_matrix")
            and bits < _WIDE,
            "enable_truncation": False,
        }
        if method == "density_matrix":
            defaults |= {"fusion_threshold": 4, "fusion_max_qubit": 2}  # gates with their channels
        options = {key: value for key, value in defaults.items() if key not in self._options}
        step, saved = max(1, CHUNK_NUMBERS >> bits), np.empty(0)
        for first in range(0, len(angles), step):
            binds = job.binds(angles[first : first + step])
            output = _run(self._aer, job.circuit, binds, options)
            if not output["success"]:
                raise InputError(f"Aer could not run this circuit: {output['status']}")
            found = [row["data"]["result"] for row in output["results"]]
            found = [real_form(row) if row.ndim == 2 else row for row in found]
            if not first:
                saved = np.empty((len(angles), found[0].size), np.result_type(found[0], float))
            saved[first : first + step] = found  # without parameters, one result serves every row
        return saved


def _run(aer: AerSimulator, circuit: QuantumCircuit, binds: dict, options: dict) -> dict[str, Any]:
    """What `aer.run` does, short of its result objects: a sixth of a small circuit's time."""
    # On Aer's own thread, which a forked worker gets anew. OpenMP would hang on an inherited one.
    job = [circuit], binds and [binds], {**options, "shots": 1}
    return utils.DEFAULT_EXECUTOR.submit(
        aer._execute_circuits_job, *job, format_result=False
    ).result()


@lru_cache(maxsize=64)
def _pure_job(template: Template, qubits: tuple[int, ...] | None, has_cswap: bool) -> _Job:
    """Saves the probabilities of `qubits`, or else the state."""
    job = _Job(template.num_qubits)
    for gate in merged(template).gates:
        for part in elementary([gate]) if gate.name == "cswap" and not has_cswap else [gate]:
            job.add(part)
    if qubits is None:
        job.circuit.save_statevector(label="result")
    else:
        job.save_probabilities(qubits)
    return job


@lru_cache(maxsize=1024)
def _channel(width: int, depolarising: float, *dampings: float) -> np.ndarray:
    """A row of `NoiseModel.channels` as one superoperator, composed from Aer's own channels."""
    channel = SuperOp(depolarizing_error(depolarising, width))
    for qubit in range(width):
        channel = channel.compose(SuperOp(amplitude_damping_error(dampings[2 * qubit])), [qubit])
        channel = channel.compose(SuperOp(phase_damping_error(dampings[2 * qubit + 1])), [qubit])
    return channel.data
