"""Outcome probabilities of a circuit with their derivatives, by the adjoint method or by shifts.

Every rotation has a slot of its own, so ∂p/∂a = [p(a + π/2) − p(a − π/2)] / 2 holds for each.
Both methods bill what hardware would run: a circuit a row, and two more for each trained slot.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from qmlbench.backends import batch_of, native
from qmlbench.circuits.template import Template
from qmlbench.core.ledger import Ledger, bill
from qmlbench.core.seeds import draw_ids

if TYPE_CHECKING:
    from qmlbench.backends.backend import Backend

Pullback = Callable[[np.ndarray], np.ndarray]
Linearize = Callable[..., tuple[np.ndarray, Pullback]]

_CHUNK_NUMBERS = 2**22  # angles and probabilities of the shifted circuits held at once


def linearizer(
    backend: Backend,
    template: Template,
    *,
    qubits: Sequence[int] | None = None,
    trained: Sequence[int] | np.ndarray | None = None,
    shots: int | None,
    adjoint: bool = True,
) -> Linearize:
    """Prepare `linearize(angles, *draw) -> (probabilities, pullback)`, to call at every step.

    `angles` is (rows, slots) and `draw` ids that name the call. The probabilities of the k
    measured `qubits` are (rows, 2**k). `pullback` takes a loss's derivatives by them to its
    derivatives by the angles, (rows, slots), of which only the `trained` columns mean anything.
    The shifted circuits run, and are billed, only if `pullback` is called.
    """
    qubits = tuple(range(template.num_qubits) if qubits is None else qubits)
    slots = np.arange(template.num_slots) if trained is None else np.asarray(trained, np.int64)
    if adjoint and shots is None and backend.has_adjoint:
        backend.spec.check(template.num_qubits, shots)
        return _by_adjoint(template, qubits, slots)
    return _by_shifts(backend, template, qubits, slots, shots)


def gradient_ledgers(
    template: Template, rows: int, *, measured: int, trained: int, shots: int | None
) -> tuple[Ledger, Ledger]:
    """What one call of `linearize` bills, and what its pullback adds, given counts of each."""
    chunks = _slot_chunks(np.arange(trained), rows, template.num_slots, measured)
    shifted = Counter(batch_of(template, 2 * rows * len(chunk), shots) for chunk in chunks)
    return Ledger({batch_of(template, rows, shots): 1}), Ledger(dict(shifted))


def _slot_chunks(slots: np.ndarray, rows: int, width: int, measured: int) -> list[np.ndarray]:
    size = max(1, _CHUNK_NUMBERS // (2 * rows * (width + 2**measured)))
    return [slots[first : first + size] for first in range(0, len(slots), size)]


def _by_adjoint(template: Template, qubits: tuple[int, ...], slots: np.ndarray) -> Linearize:
    @cache
    def prepared(rows: int) -> tuple[Callable, list, list]:
        ledgers = gradient_ledgers(
            template, rows, measured=len(qubits), trained=len(slots), shots=None
        )
        forward, shifted = (list(ledger.batches.items()) for ledger in ledgers)
        return native.prepare_adjoint(template, rows, qubits, slots.tolist()), forward, shifted

    def linearize(angles: np.ndarray, *draw: int) -> tuple[np.ndarray, Pullback]:
        adjoint, forward, shifted = prepared(len(angles))
        probabilities, sweep_back = adjoint(angles)
        bill(*forward[0])

        def pullback(cotangent: np.ndarray) -> np.ndarray:
            for batch, times in shifted:
                bill(batch, times)
            return sweep_back(cotangent)

        return probabilities, pullback

    return linearize


def _by_shifts(
    backend: Backend,
    template: Template,
    qubits: tuple[int, ...],
    slots: np.ndarray,
    shots: int | None,
) -> Linearize:
    def measure(angles: np.ndarray, draws: np.ndarray) -> np.ndarray:
        return backend.frequencies(template, angles, qubits=qubits, shots=shots, draws=draws)

    def linearize(angles: np.ndarray, *draw: int) -> tuple[np.ndarray, Pullback]:
        rows, width = angles.shape
        draws = draw_ids(*draw, np.arange(rows))

        def pullback(cotangent: np.ndarray) -> np.ndarray:
            slopes = np.zeros((rows, width))
            for chunk in _slot_chunks(slots, rows, width, len(qubits)):
                shifted = np.empty((len(chunk), 2, rows, width))
                shifted[:] = angles
                shifted[np.arange(len(chunk)), :, :, chunk] += [[np.pi / 2], [-np.pi / 2]]
                ids = draw_ids(draws, 2 * chunk[:, None, None] + [[0], [1]])
                found = measure(shifted.reshape(-1, width), ids.ravel())
                above, below = found.reshape(len(chunk), 2, rows, -1).swapaxes(0, 1)
                slopes[:, chunk] = np.einsum("sro,ro->rs", above - below, cotangent) / 2
            return slopes

        return measure(angles, draws), pullback

    return linearize
