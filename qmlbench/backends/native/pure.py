"""Pure states, their probabilities and exact gradients: checks, memory and threads."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from qmlbench.backends.native.interpreter import measure, run, weigh
from qmlbench.backends.native.lanes import LANES
from qmlbench.backends.native.program import Program, compile_template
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
        lambda rows: _sweep(program, _by_slot(angles[rows]), result[rows]),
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
        lambda rows: measure(_simulate(program, _by_slot(angles[rows])), result[rows]),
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
    angles = checked(template, angles)
    return prepare_adjoint(template, len(angles), qubits, trained)(angles)


def prepare_adjoint(
    template: Template, rows: int, qubits: Sequence[int] | None, trained: Sequence[int] | None
) -> Callable[[np.ndarray], tuple[np.ndarray, Pullback]]:
    """`adjoint` as a function of the angles alone, for a training loop to call at every step."""
    trained = None if trained is None else tuple(trained)
    program = compile_template(template, _measured(template, qubits), trained, rows == 1)
    jobs, kept = _jobs(program, rows), KEPT_BYTES // (16 * program.width)
    if len(jobs) < 2:
        return partial(_adjoint, program, True)

    def in_parts(angles: np.ndarray) -> tuple[np.ndarray, Pullback]:
        parts = _each(program, lambda job: _adjoint(program, job.stop <= kept, angles[job]), jobs)
        result = np.concatenate([found for found, _ in parts])

        def pullback(cotangent: np.ndarray) -> np.ndarray:
            cotangent = _like(result, cotangent)
            slopes = _each(program, lambda i: parts[i][1](cotangent[jobs[i]]), range(len(jobs)))
            return np.concatenate(slopes)

        return result, pullback

    return in_parts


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


def _by_slot(angles: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(angles.T, float)


def _adjoint(program: Program, keep: bool, angles: np.ndarray) -> tuple[np.ndarray, Pullback]:
    result, angles = np.empty((len(angles), program.outcomes)), _by_slot(angles)
    if len(angles) != program.slots:
        raise ValueError(f"angles have shape {angles.T.shape}, not (rows, {program.slots})")
    kept = [_simulate(program, angles)]
    measure(kept[0], result)
    if not keep:
        kept.clear()

    def pullback(cotangent: np.ndarray) -> np.ndarray:
        # The sweep uses the states up, so a second pullback simulates them again.
        final = kept.pop() if kept else _simulate(program, angles)
        costates, slopes = np.empty(final.shape, complex), np.zeros(angles.shape)
        weigh(final, _like(result, cotangent), costates)
        _sweep(program, angles, final, costates, slopes)
        return slopes.T

    return result, pullback


def _simulate(program: Program, angles: np.ndarray) -> np.ndarray:
    final = np.zeros((angles.shape[1], program.width), complex)
    _sweep(program, angles, final)
    return final


def _sweep(
    program: Program,
    angles: np.ndarray,
    states: np.ndarray,
    costates: np.ndarray = _NO_COSTATES,
    slopes: np.ndarray = _NO_SLOPES,
) -> None:
    """Forwards, or with `costates` backwards. Angles and slopes are (slots, rows)."""
    order = program.backwards if len(costates) else program.forwards
    inputs = (*program.code, angles, states, costates)
    if program.width < _SHARED_WIDTH:
        run(*inputs, slopes, np.empty(program.workspace), order.start, order.stop, 0, 1)
    else:
        _sweep_in_shares(program, order, inputs, slopes)


def _sweep_in_shares(program: Program, order: range, inputs: tuple, slopes: np.ndarray) -> None:
    # Each part has slopes of its own, so that the order of the sum never depends on the threads.
    shares = np.zeros((_PARTS, *slopes.shape))
    for stage in order:

        def share(part: int, stage: int = stage) -> None:
            workspace = np.empty(program.workspace)
            run(*inputs, shares[part], workspace, stage, stage + order.step, part, _PARTS)

        for_each(share, range(_PARTS))
    slopes += shares.sum(axis=0)
