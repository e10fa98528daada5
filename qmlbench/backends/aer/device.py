"""Running templates on Aer: many rows a job, bound to one circuit or as fused circuits."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from qiskit import QuantumCircuit
from qiskit.providers import Options
from qiskit_aer import AerSimulator
from qiskit_aer.backends.aer_compiler import generate_aer_config
from qiskit_aer.jobs import utils

from qmlbench.backends.aer import circuits
from qmlbench.backends.aer.spec import Aer
from qmlbench.backends.aer.user_noise import UserNoise
from qmlbench.backends.fusion import fused
from qmlbench.backends.merging import merged
from qmlbench.backends.simulator import CHUNK_NUMBERS, Simulator, library_threads, real_form
from qmlbench.circuits.compiling import elementary
from qmlbench.circuits.template import ROTATIONS, Template
from qmlbench.core.errors import InputError

_EXACT = ("statevector", "density_matrix")
_WIDE = 15  # from this many qubits Aer's threads share one state; below, each takes whole rows


class AerDevice(Simulator):
    def __init__(self, spec: Aer) -> None:
        super().__init__(spec)
        self._method = spec.method
        self._options = {**spec.options, "method": spec.method}
        self._aer_fuses = any(key.startswith("fusion") for key in spec.options)
        self._aer = AerSimulator(**self._options)
        self._user_noise, self._library = None, circuits.AER
        if spec.noise_model is not None:
            self.noise = self._user_noise = UserNoise(spec.noise_model)
            self._library = circuits.AER._replace(noisy_gate=self._user_noise.noisy_gate)
        self._bound_jobs = lru_cache(maxsize=64)(
            lambda template, frame: circuits.bound_jobs(
                self._steps(template, frame.start is not None), frame
            )
        )

    def states(self, template: Template, angles: np.ndarray) -> np.ndarray:
        return self._execute(template, angles, "statevector")

    def pure_probabilities(
        self, template: Template, angles: np.ndarray, qubits: Sequence[int]
    ) -> np.ndarray:
        return self._execute(template, angles, "probabilities", qubits)

    noisy_probabilities = pure_probabilities

    def densities(self, template: Template, angles: np.ndarray) -> np.ndarray:
        return self._execute(template, angles, "density_matrix")

    def effects(self, template: Template, angles: np.ndarray, values: np.ndarray) -> np.ndarray:
        return self._execute(template, angles, "density_matrix", start=tuple(values))

    def _steps(self, template: Template, backwards: bool) -> list[circuits.Step]:
        width = template.num_qubits
        if self._user_noise:
            return circuits.translated_steps(self._user_noise.translate(template.to_qiskit()))
        if not self.noise:
            whole = self._method == "statevector"  # the other methods lack a cswap
            return [
                circuits.gate_step(part, width)
                for gate in merged(template).gates
                for part in (elementary([gate]) if gate.name == "cswap" and not whole else [gate])
            ]
        steps = []
        for gate, rates in zip(template.gates, self.noise.channels(template), strict=True):
            steps.append(circuits.gate_step(gate.inverse() if backwards else gate, width))
            if rates.any():
                steps.append(circuits.channel_step(gate, rates, width, adjoint=backwards))
        return steps[::-1] if backwards else steps

    def _is_worth_fusing(self, template: Template, bits: int, result: str) -> bool:
        """Whether fusing saves more than the 0.1 ms that it costs to give a row its own circuit."""
        if self._user_noise and result == "density_matrix":
            return True  # Aer applies a model only forwards, and to qubits that are not mirrored
        if self._aer_fuses:
            return False
        if self.noise:
            return len(template.gates) << bits >= 2**13
        slow = sum(len(gate.qubits) == 2 and gate.name in ROTATIONS for gate in template.gates)
        if self._method != "statevector" or (bits < _WIDE and slow << bits < 2**15):
            return False
        # In sweeps of a plain gate, several of which Aer applies in the time of one dense matrix.
        parts = fused(template, self._library, None, False)
        dense = sum(2 * len(part.qubits) if part.terms.ndim == 4 else 2 for part in parts)
        return dense < len(merged(template).gates) + 3 * slow

    def _execute(
        self,
        template: Template,
        angles: np.ndarray,
        result: str,
        qubits: Sequence[int] | None = None,
        start: tuple[float, ...] | None = None,
    ) -> np.ndarray:
        """Each row's `result`, a matrix in its `real_form`. From a `start`, it runs backwards."""
        width, backwards = template.num_qubits, start is not None
        bits = width * (2 if self._method == "density_matrix" else 1)
        wires = list(range(width) if qubits is None else qubits[::-1])
        is_fused = self._is_worth_fusing(template, bits, result)
        model = self._user_noise.model if self._user_noise and not is_fused else None
        if qubits is not None and model is None:  # a model names its qubits
            wires = circuits.mirrored(wires, width)
        options: dict[str, Any] = {
            "noise_model": model,
            "max_parallel_threads": library_threads(),
            "max_parallel_experiments": 1 if bits >= _WIDE else 0,
            "enable_truncation": False,
        }
        frame = circuits.Frame(width, start, result, tuple(wires))
        build: Callable[[np.ndarray], circuits.Job]
        if is_fused:
            parts = fused(template, self._library, self.noise, backwards)
            build, held = partial(circuits.fused_job, parts, frame), 256 * len(parts)
        else:
            build, held = self._bound_jobs(template, frame), 0
            angles = angles if self.noise else merged(template).angles(angles)
            # Binding late spares a copy of the circuit for each row, but gains little from threads.
            late = bits < (_WIDE if library_threads() == 1 else 10)
            options["runtime_parameter_bind_enable"] = self._method in _EXACT and late
        if self._method == "density_matrix" and not is_fused and width > 5:
            options |= {"fusion_threshold": 5, "fusion_max_qubit": 2}
        elif self._method in _EXACT:
            options["fusion_enable"] = self._aer_fuses
        step, saved = max(1, CHUNK_NUMBERS // (2**bits + held)), np.empty(0)
        for first in range(0, len(angles), step):
            found = self._run(build(angles[first : first + step]), options)
            found = [real_form(row) if row.ndim == 2 else row for row in found]
            if not first:
                saved = np.empty((len(angles), found[0].size), np.result_type(found[0], float))
            saved[first : first + step] = found  # without parameters, one result serves every row
        return saved

    def _run(self, job: circuits.Job, defaults: dict[str, Any]) -> list[np.ndarray]:
        """What `AerSimulator.run` does, short of converting circuits and results."""
        options = (
            defaults | self._options | {"shots": 1, "parameterizations": job.table and [job.table]}
        )
        shape = QuantumCircuit(job.circuits[0].num_qubits)
        model = options.pop("noise_model")
        config = generate_aer_config([shape], Options(), **options)
        # On Aer's thread, which a forked worker gets anew. OpenMP would hang on an inherited one.
        output = utils.DEFAULT_EXECUTOR.submit(
            self._aer._execute_circuits, job.circuits, model, config
        ).result()
        if not output["success"]:
            raise InputError(f"Aer could not run this circuit: {output['status']}")
        return [row["data"]["result"] for row in output["results"]]
