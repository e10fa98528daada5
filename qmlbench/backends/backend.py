"""The one metered interface to every device."""

from collections.abc import Callable, Sequence
from functools import lru_cache, wraps
from time import process_time
from typing import NamedTuple, ParamSpec, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from qmlbench.backends import outcomes, sampling
from qmlbench.backends.batch import batch_of
from qmlbench.backends.estimation import Estimator
from qmlbench.backends.execution import Executor, Rows, sampled
from qmlbench.backends.spec import BackendSpec
from qmlbench.circuits.measurements import OverlapTest, commuting_bases, in_basis, overlap_circuit
from qmlbench.circuits.template import Template
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import bill, bill_backend_time
from qmlbench.core.seeds import derive_seed

P = ParamSpec("P")
R = TypeVar("R")


def _timed(method: Callable[P, R]) -> Callable[P, R]:
    @wraps(method)
    def timed(*args: P.args, **kwargs: P.kwargs) -> R:
        started = process_time()
        try:
            return method(*args, **kwargs)
        finally:
            bill_backend_time(process_time() - started)

    return timed


class Backend:
    """Takes a template and (rows, slots) angles, and bills the circuits that a QPU would run.

    `shots=None` is exact. `draws` holds an id per row: the same id is the same measurement.
    Mitigated estimates are not clipped, so they can fall slightly outside their usual range.
    """

    def __init__(self, spec: BackendSpec) -> None:
        self.spec = spec
        self.noisy = spec.noisy
        self._executor = Executor(spec)
        self._estimator = Estimator(self._executor, spec.mitigation)
        self._pure = None if self.noisy else self._executor.shortcuts
        self.device = self._executor.device
        self.has_adjoint = spec.has_adjoint

    def __reduce__(self) -> tuple:
        return Backend, (self.spec,)

    def __repr__(self) -> str:
        return f"Backend({self.spec.model_dump(mode='json', exclude_none=True)})"

    @_timed
    def frequencies(
        self,
        template: Template,
        angles: np.ndarray,
        *,
        qubits: Sequence[int] | None = None,
        shots: int | None = None,
        draws: ArrayLike | None = None,
    ) -> np.ndarray:
        """(rows, 2**k): the share of each outcome of `qubits`, the first most significant."""
        rows = _rows(template, angles, shots, draws)
        return self._estimator.frequencies(*self._executor.compile(template, qubits, shots), rows)

    @_timed
    def samples(
        self,
        template: Template,
        angles: np.ndarray,
        *,
        qubits: Sequence[int] | None = None,
        shots: int,
        draws: ArrayLike,
    ) -> np.ndarray:
        """(rows, shots, k) bits as they were read: mitigation applies to averages only."""
        if shots is None:
            raise InputError("samples cannot be exact. Give a number of shots.")
        rows = _rows(template, angles, shots, draws)
        compiled, wires = self._executor.compile(template, qubits, shots)
        bits = self._executor.samples(compiled, wires, rows)
        bill(batch_of(compiled, len(bits), shots))
        return bits

    @_timed
    def expectations(
        self,
        template: Template,
        angles: np.ndarray,
        paulis: Sequence[str],
        *,
        shots: int | None = None,
        draws: ArrayLike | None = None,
    ) -> np.ndarray:
        """(rows, len(paulis)), from a circuit per row and per basis of `commuting_bases`."""
        rows = _rows(template, angles, shots, draws)
        bases = _bases(template.num_qubits, tuple(paulis))
        found = np.ones((len(rows.angles), len(paulis)))
        if not self._pure or len(bases) < 2:
            for basis in bases:
                circuit = self._executor.compile(
                    in_basis(template, basis.name), basis.qubits, shots
                )
                own = rows.renamed(basis.key)
                found[:, basis.members] = self._estimator.means(*circuit, basis.parities, own)
            return found
        self._executor.check(template.num_qubits, shots)
        for part in self._executor.chunks(template, len(found), shots):
            exact = self._pure.in_bases(template, rows.angles[part], [b.name for b in bases])
            for basis, probabilities in zip(bases, exact, strict=True):
                seen = sampled(probabilities, shots, rows.take(part).renamed(basis.key).ids)
                found[part, basis.members] = outcomes.means(seen, basis.parities)
        for basis in bases:
            bill(batch_of(in_basis(template, basis.name), len(found), shots))
        return found

    @_timed
    def overlaps(
        self,
        template: Template,
        left: np.ndarray,
        right: np.ndarray | None = None,
        *,
        test: OverlapTest = "fidelity",
        shots: int | None = None,
        left_ids: ArrayLike | None = None,
        right_ids: ArrayLike | None = None,
    ) -> np.ndarray:
        """(L, R) overlaps of the states of two arrays of angles, a circuit an entry.

        Without `right`, the upper triangle of `left` with itself is measured and mirrored. The
        diagonal is then 1, unless the backend is noisy and so has to measure it too.
        """
        if test not in ("fidelity", "swap"):
            raise InputError(f"the overlap test must be 'fidelity' or 'swap', not {test!r}.")
        a = _rows(template, left, shots, left_ids)
        b = None if right is None else _rows(template, right, shots, right_ids)
        if not self._pure:
            return self._estimator.overlaps(template, test, a, b, measure_diagonal=self.noisy)
        self._executor.check(template.num_qubits, shots)
        kernel = self._pure.fidelities(template, a.angles, b and b.angles)
        if shots:
            floor = 0.5 if test == "swap" else 0.0
            sampling.sample_pairs(kernel, floor, shots, a.ids, (b or a).ids, b is None)
        if b is None:
            np.fill_diagonal(kernel, 1.0)
        circuits = kernel.size if b else (kernel.size - len(kernel)) // 2
        bill(batch_of(overlap_circuit(template, test), circuits, shots))
        return kernel


def _rows(template: Template, angles: ArrayLike, shots: int | None, ids: ArrayLike | None) -> Rows:
    angles = np.asarray(angles, np.float64)
    if angles.ndim != 2 or angles.shape[1] != template.num_slots:
        raise InputError(f"angles must be (rows, {template.num_slots}), not {angles.shape}.")
    if not np.isfinite(angles).all():
        row = np.argmin(np.isfinite(angles).all(axis=1))
        raise InputError(f"row {row} has an angle that is not a finite number.")
    if shots is None:
        return Rows(angles, np.zeros(len(angles), np.uint64), None)
    if ids is None or np.shape(ids) != (len(angles),):
        raise InputError(f"shots need a draw id for each of the {len(angles)} rows.")
    return Rows(angles, np.asarray(ids, np.uint64), shots)


class _Basis(NamedTuple):
    name: str
    key: int  # mixed into the draw ids, so that bases are sampled independently
    members: list[int]
    qubits: tuple[int, ...]
    parities: np.ndarray  # (members, qubits, 2) product observables


@lru_cache(maxsize=256)
def _bases(width: int, paulis: tuple[str, ...]) -> list[_Basis]:
    for pauli in paulis:
        if len(pauli) != width:
            raise InputError(f"{pauli!r} needs a letter for each of the circuit's {width} qubits.")
    bases = []
    for name, members in commuting_bases(paulis).items():
        qubits = tuple(qubit for qubit, letter in enumerate(name) if letter != "I")
        parities = [[(1.0, 1.0 if paulis[m][q] == "I" else -1.0) for q in qubits] for m in members]
        bases.append(_Basis(name, derive_seed(name), members, qubits, np.array(parities)))
    return bases
