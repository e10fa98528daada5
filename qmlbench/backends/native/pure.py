"""Pure states, their probabilities and exact gradients: checks, memory and threads."""

from collections.abc import Callable, Sequence

import numpy as np

from qmlbench.backends.native.interpreter import measure, run, weigh
from qmlbench.backends.native.program import LANES, Program, compile_template
from qmlbench.backends.threads import for_each
from qmlbench.circuits.template import Template

KEPT_BYTES = 2**28
"""The most states that `adjoint` keeps for its pullback. Past it, they are simulated again."""

_JOB_NANOSECONDS = 400_000  # A shorter job does not repay waking a thread.
_JOB_AMPLITUDES = 2**17
_SHARED_WIDTH = 2**18  # From here threads share the blocks of one state, not the rows.
_PARTS = 32


def states(template: Template, angles: np.ndarray) -> np.ndarray:
    """(rows, slots) -> (rows, 2**n), each row right up to a phase."""
    angles = checked(template, angles)
    program = compile_template(template, None, None)
    result = np.zeros((len(angles), 2**template.num_qubits), complex)
    _by_rows(lambda rows: _forward(program, angles[rows], result[rows]), program, *result.shape)
    return result


def probabilities(
    template: Template, angles: np.ndarray, qubits: Sequence[int] | None = None
) -> np.ndarray:
    """(rows, slots) -> (rows, 2**k) for k measured qubits, the first of them the highest bit."""
    return _adjoint(template, angles, qubits, None, kept_bytes=0)[0]


def adjoint(
    template: Template,
    angles: np.ndarray,
    qubits: Sequence[int] | None = None,
    trained: Sequence[int] | None = None,
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """The `probabilities`, and their pullback: from a loss's derivatives in them to (rows, slots).

    If `trained` lists some slots, only those columns of the pullback's result mean anything.
    """
    return _adjoint(template, angles, qubits, trained, KEPT_BYTES)


def _adjoint(
    template: Template,
    angles: np.ndarray,
    qubits: Sequence[int] | None,
    trained: Sequence[int] | None,
    kept_bytes: int,
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    angles = checked(template, angles)
    qubits = tuple(range(template.num_qubits) if qubits is None else qubits)
    program = compile_template(template, qubits, None if trained is None else tuple(trained))
    count, width = len(angles), 2**template.num_qubits
    result = np.empty((count, 2 ** len(qubits)))
    kept: dict[int, np.ndarray] = {}

    def simulate(rows: slice) -> np.ndarray:
        final = np.zeros((rows.stop - rows.start, width), complex)
        _forward(program, angles[rows], final)
        return final

    def forward(rows: slice) -> None:
        final = simulate(rows)
        measure(final, result[rows])
        if 16 * width * rows.stop <= kept_bytes:
            kept[rows.start] = final

    def pullback(cotangent: np.ndarray) -> np.ndarray:
        cotangent = np.ascontiguousarray(cotangent, float)
        if cotangent.shape != result.shape:
            raise ValueError(f"the cotangent has shape {cotangent.shape}, not {result.shape}")
        slopes = np.zeros(angles.shape)

        def backward(rows: slice) -> None:
            # The sweep uses the states up, so a second pullback simulates them again.
            final = kept.pop(rows.start) if rows.start in kept else simulate(rows)
            costates = np.empty_like(final)
            weigh(final, cotangent[rows], costates)
            _sweep(program, angles[rows], final, costates, slopes[rows], backwards=True)

        _by_rows(backward, program, count, width)
        return slopes

    _by_rows(forward, program, count, width)
    return result, pullback


def checked(template: Template, angles: np.ndarray) -> np.ndarray:
    angles = np.ascontiguousarray(angles, float)
    if angles.ndim != 2 or angles.shape[1] != template.num_slots:
        raise ValueError(f"angles have shape {angles.shape}, not (rows, {template.num_slots})")
    # Numba would compile everything again for a read-only array.
    return angles if angles.flags.writeable else angles.copy()


def by_rows(work: Callable[[slice], None], rows: int, *, cost: int, width: int) -> None:
    """Share out rows of `width` numbers that take about `cost` nanoseconds each."""
    size = min(_JOB_NANOSECONDS // cost, _JOB_AMPLITUDES // width) // LANES * LANES + LANES
    if 0 < rows <= size:
        work(slice(0, rows))
    else:
        for_each(work, [slice(row, min(row + size, rows)) for row in range(0, rows, size)])


def _by_rows(work: Callable[[slice], None], program: Program, rows: int, width: int) -> None:
    if width < _SHARED_WIDTH:
        by_rows(work, rows, cost=program.cost, width=width)
    else:
        for row in range(rows):
            work(slice(row, row + 1))


def _forward(program: Program, angles: np.ndarray, zeros: np.ndarray) -> None:
    _sweep(program, angles, zeros, zeros, angles, backwards=False)


def _sweep(
    program: Program,
    angles: np.ndarray,
    states: np.ndarray,
    costates: np.ndarray,
    slopes: np.ndarray,
    backwards: bool,
) -> None:
    order = program.trained_stages[::-1] if backwards else program.stages
    inputs = (*program.code, angles, states, costates)
    if states.shape[1] < _SHARED_WIDTH:
        run(*inputs, slopes, np.empty(program.workspace), order.start, order.stop, 0, 1)
        return
    # Each part has slopes of its own, so that the order of the sum never depends on the threads.
    shares = np.zeros((_PARTS, *slopes.shape))
    for stage in order:

        def share(part: int, stage: int = stage) -> None:
            workspace = np.empty(program.workspace)
            run(*inputs, shares[part], workspace, stage, stage + order.step, part, _PARTS)

        for_each(share, range(_PARTS))
    if backwards:
        slopes += shares.sum(axis=0)
