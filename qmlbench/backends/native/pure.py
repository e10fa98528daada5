"""Pure states, their probabilities and exact gradients: checks, memory and threads."""

from collections.abc import Callable, Sequence

import numpy as np

from qmlbench.backends.native.interpreter import measure, run, weigh
from qmlbench.backends.native.program import LANES, Program, compile_template
from qmlbench.backends.threads import for_each
from qmlbench.circuits.template import Template

Pullback = Callable[[np.ndarray], np.ndarray]

KEPT_BYTES = 2**28
"""The most states that `adjoint` keeps for its pullback. Past it, they are simulated again."""

_JOB_NANOSECONDS = 300_000  # A shorter job does not repay waking a thread.
_JOB_NUMBERS = 2**17
_SHARED_WIDTH = 2**18  # From here threads share the blocks of one state, not the rows.
_PARTS = 32
_NO_COSTATES, _NO_SLOPES = np.empty((0, 0), complex), np.empty((0, 0))

# Once it has freed a block this large, glibc reuses smaller ones in place of mapping new pages,
# whose faults would take longer than a small circuit does.
np.empty(30 * 2**20, np.uint8)


def states(template: Template, angles: np.ndarray) -> np.ndarray:
    """(rows, slots) -> (rows, 2**n), each row right up to a phase."""
    angles, program = checked(template, angles), compile_template(template, None, None)
    result = np.zeros((len(angles), program.width), complex)
    _each(
        program,
        lambda rows: _sweep(program, angles[rows], result[rows]),
        _jobs(program, len(angles)),
    )
    return result


def probabilities(
    template: Template, angles: np.ndarray, qubits: Sequence[int] | None = None
) -> np.ndarray:
    """(rows, slots) -> (rows, 2**k) for k measured qubits, the first of them the highest bit."""
    angles = checked(template, angles)
    program = compile_template(template, _measured(template, qubits), None)
    result = np.empty((len(angles), program.outcomes))
    _each(
        program,
        lambda rows: measure(_simulate(program, angles[rows]), result[rows]),
        _jobs(program, len(angles)),
    )
    return result


def adjoint(
    template: Template,
    angles: np.ndarray,
    qubits: Sequence[int] | None = None,
    trained: Sequence[int] | None = None,
) -> tuple[np.ndarray, Pullback]:
    """The `probabilities`, and their pullback: from a loss's derivatives in them to (rows, slots).

    If `trained` lists some slots, only those columns of the pullback's result mean anything.
    """
    angles, trained = checked(template, angles), None if trained is None else tuple(trained)
    program = compile_template(template, _measured(template, qubits), trained, len(angles) == 1)
    jobs = _jobs(program, len(angles))
    if len(jobs) < 2:
        return _adjoint(program, angles, True)
    kept = KEPT_BYTES // (16 * program.width)
    parts = _each(program, lambda rows: _adjoint(program, angles[rows], rows.stop <= kept), jobs)
    result = np.concatenate([found for found, _ in parts])

    def pullback(cotangent: np.ndarray) -> np.ndarray:
        cotangent = _like(result, cotangent)
        slopes = _each(program, lambda i: parts[i][1](cotangent[jobs[i]]), range(len(jobs)))
        return np.concatenate(slopes)

    return result, pullback


def checked(template: Template, angles: np.ndarray) -> np.ndarray:
    angles = np.ascontiguousarray(angles, float)
    if angles.ndim != 2 or angles.shape[1] != template.num_slots:
        raise ValueError(f"angles have shape {angles.shape}, not (rows, {template.num_slots})")
    return angles


def row_jobs(rows: int, *, cost: int, width: int) -> list[slice]:
    """Jobs for threads, from rows of `width` numbers that take about `cost` nanoseconds each."""
    count = 1 + max(rows * cost // _JOB_NANOSECONDS, rows * width // _JOB_NUMBERS)
    size = max(1, -(-rows // (count * LANES))) * LANES
    return [slice(row, row + size) for row in range(0, rows, size)]


def _jobs(program: Program, rows: int) -> list[slice]:
    if program.width >= _SHARED_WIDTH:
        return [slice(row, row + 1) for row in range(rows)]
    return row_jobs(rows, cost=program.cost, width=program.width)


def _each(program: Program, work: Callable, jobs: Sequence) -> list:
    """Wide states go one by one, so that memory does not grow with the threads."""
    return list(map(work, jobs)) if program.width >= _SHARED_WIDTH else for_each(work, jobs)


def _measured(template: Template, qubits: Sequence[int] | None) -> tuple[int, ...]:
    return tuple(range(template.num_qubits) if qubits is None else qubits)


def _like(result: np.ndarray, cotangent: np.ndarray) -> np.ndarray:
    cotangent = np.ascontiguousarray(cotangent, float)
    if cotangent.shape != result.shape:
        raise ValueError(f"the cotangent has shape {cotangent.shape}, not {result.shape}")
    return cotangent


def _adjoint(program: Program, angles: np.ndarray, keep: bool) -> tuple[np.ndarray, Pullback]:
    kept, result = [_simulate(program, angles)], np.empty((len(angles), program.outcomes))
    measure(kept[0], result)
    if not keep:
        kept.clear()

    def pullback(cotangent: np.ndarray) -> np.ndarray:
        # The sweep uses the states up, so a second pullback simulates them again.
        final = kept.pop() if kept else _simulate(program, angles)
        costates, slopes = np.empty(final.shape, complex), np.zeros(angles.shape)
        weigh(final, _like(result, cotangent), costates)
        _sweep(program, angles, final, costates, slopes)
        return slopes

    return result, pullback


def _simulate(program: Program, angles: np.ndarray) -> np.ndarray:
    final = np.zeros((len(angles), program.width), complex)
    _sweep(program, angles, final)
    return final


def _sweep(
    program: Program,
    angles: np.ndarray,
    states: np.ndarray,
    costates: np.ndarray = _NO_COSTATES,
    slopes: np.ndarray = _NO_SLOPES,
) -> None:
    """Forwards, or with `costates` backwards."""
    order = program.backwards if len(costates) else program.forwards
    inputs = (*program.code, angles, states, costates)
    if program.width < _SHARED_WIDTH:
        run(*inputs, slopes, np.empty(program.workspace), order.start, order.stop, 0, 1)
        return
    # Each part has slopes of its own, so that the order of the sum never depends on the threads.
    shares = np.zeros((_PARTS, *slopes.shape))
    for stage in order:

        def share(part: int, stage: int = stage) -> None:
            workspace = np.empty(program.workspace)
            run(*inputs, shares[part], workspace, stage, stage + order.step, part, _PARTS)

        for_each(share, range(_PARTS))
    slopes += shares.sum(axis=0)
