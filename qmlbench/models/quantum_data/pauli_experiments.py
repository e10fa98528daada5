"""Circuits that prepare copies of (I + α s P)/2ⁿ and measure them, one shot each.

A copy is a product of eigenstates of P's letters, with random signs whose product is s with
chance (1 + α)/2. Letters are 0, 1 and 2 for X, Y and Z, and a bit of 1 is the eigenvalue −1.

Every qubit, or pair of qubits, is then a circuit of its own. Where noise is the same on all of
them, a simulator's shortcut runs these few small circuits exactly and draws from the results.
That has the distribution of the whole circuits, which are what is billed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from time import process_time

import numpy as np

from qmlbench.backends import BackendSpec, batch_of
from qmlbench.backends.backend import Backend
from qmlbench.backends.sampling import multinomial
from qmlbench.circuits.template import Gate, Template, fixed
from qmlbench.core.distributions import outcomes_of
from qmlbench.core.ledger import bill, bill_backend_time, unmetered
from qmlbench.core.seeds import Ids, draw_ids
from qmlbench.models.kernels.reductions import TURNS, in_any_basis

Tally = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
"""(rows, k, n) distinct strings -> (rows, k) twice: how many results bear on each; their sum."""

_SIGNS, _NOISE, _BASES, _SHOTS = range(4)  # independent streams of a row's id


def takes_shortcut(backend: BackendSpec) -> bool:
    uniform = backend.noise and not backend.noise.calibration
    return backend.execution == "shortcuts" and bool(uniform or not (backend.noisy or backend.paid))


@lru_cache(maxsize=64)
def single_circuit(n: int) -> Template:
    """One copy, with each qubit measured in a Pauli basis."""
    return in_any_basis(in_any_basis(fixed(n, [])))


@lru_cache(maxsize=64)
def bell_circuit(n: int) -> Template:
    """Two copies, with qubits q and n + q measured in the Bell basis."""
    gates = [gate for q in range(n) for gate in (Gate("cx", (q, n + q)), Gate("h", (q,)))]
    return in_any_basis(fixed(2 * n, [])).then(fixed(2 * n, gates))


@dataclass(frozen=True)
class Experiment:
    """A hidden state for each row, and `copies` of each."""

    backend: Backend
    letters: np.ndarray  # (rows, n)
    means: np.ndarray  # (rows,) α s
    ids: Ids  # (rows,)
    copies: int

    def singly(self, bases: np.ndarray | None) -> Tally:
        """Every copy in its row's basis of (rows, n) or, without them, in a random one."""
        if takes_shortcut(self.backend.spec):
            bill(batch_of(single_circuit(self.letters.shape[1]), self.copies, 1), len(self.ids))
            return _simulation(lambda strings: self._drawn_tally(bases, strings))
        records = [self._run_singly(row, bases) for row in range(len(self.ids))]

        def tally(strings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            counts, sums = np.zeros((2, *strings.shape[:2]))
            for row, (chosen, values) in enumerate(records):
                order, wanted = chosen.argsort(), _numbered(strings[row])
                first, last = (chosen[order].searchsorted(wanted, end) for end in ("left", "right"))
                running = np.append(0, values[order].cumsum())
                counts[row], sums[row] = last - first, running[last] - running[first]
            return counts, sums

        return tally

    def in_pairs(self) -> Tally:
        """Outcomes a and b of a pair of qubits give XX = (−1)^a, ZZ = (−1)^b, YY = −XX ZZ."""
        (rows, n), pairs = self.letters.shape, self.copies // 2
        parts = np.array_split(np.arange(rows), min(rows, 1 + rows * pairs * n // 2**20))
        outcomes = np.concatenate([self._bell_outcomes(part, pairs) for part in parts])

        def tally(strings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            masks = (outcomes_of(strings != 2) << n) | outcomes_of(strings != 0)
            odd = sum(np.bitwise_count(masks & pair[:, None]) % np.int32(2) for pair in outcomes.T)
            signs = 1 - 2 * ((strings == 1).sum(axis=2) % 2)
            return np.full(masks.shape, pairs), signs * (pairs - 2 * odd)

        return tally

    def _run_singly(self, row: int, bases: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """(copies,) twice: the number of each copy's basis, and the product of its results."""
        n, copy = self.letters.shape[1], np.arange(self.copies)
        random = _uniforms(self.ids[row], _BASES, copy[:, None], np.arange(n))
        chosen = (
            (3 * random).astype(int) if bases is None else np.tile(bases[row], (self.copies, 1))
        )
        prepare = _preparing(self.letters[row], self._eigenstates(np.array([row]))[0])
        angles = np.hstack([prepare, TURNS[chosen].reshape(self.copies, -1)])
        draws = draw_ids(self.ids[row], _SHOTS, copy)
        bits = self.backend.samples(single_circuit(n), angles, shots=1, draws=draws)[:, 0]
        return _numbered(chosen), (-1) ** bits.sum(axis=1, dtype=int)

    def _drawn_tally(
        self, bases: np.ndarray | None, strings: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """One multinomial draw over each string's two results, and all the copies that miss."""
        (rows, k, n), (letter, bit, basis) = strings.shape, np.indices((3, 2, 3)).reshape(3, -1, 1)
        angles = np.hstack([_preparing(letter, bit), TURNS[basis[:, 0]]])
        with unmetered():
            z = (self.backend.frequencies(single_circuit(1), angles) @ [1, -1]).reshape(3, 2, 3)
        # Averaged over the signs, a product of results has a part that ignores them and a part
        # that follows their product.
        blind, signed = (
            ((z[:, 0] + sign * z[:, 1]) / 2)[self.letters[:, None], strings].prod(axis=2)
            for sign in (1, -1)
        )
        mean = blind + self.means[:, None] * signed
        hit = 3.0**-n if bases is None else (strings == bases[:, None]).all(axis=2)
        chances = np.zeros((rows, 2 ** (2 * k).bit_length()))
        chances[:, : 2 * k] = np.hstack([hit * (1 + mean) / 2, hit * (1 - mean) / 2])
        chances[:, 2 * k] = 1 - chances.sum(axis=1)
        drawn = multinomial(chances, self.copies, draw_ids(self.ids, _SHOTS))
        plus, minus = drawn[:, :k], drawn[:, k : 2 * k]
        return plus + minus, plus - minus

    def _bell_outcomes(self, rows: np.ndarray, pairs: int) -> np.ndarray:
        """(rows, pairs) integers: the n bits a, then the n bits b."""
        n, pair = self.letters.shape[1], np.arange(pairs)
        if takes_shortcut(self.backend.spec):
            bill(batch_of(bell_circuit(n), pairs, 1), len(rows))
            return _simulation(self._drawn_bell_outcomes)(rows, pairs)
        found = []
        for row, signs in zip(rows, self._eigenstates(rows), strict=True):
            angles = _preparing(self.letters[row], signs[: 2 * pairs]).reshape(pairs, -1)
            draws = draw_ids(self.ids[row], _SHOTS, pair)
            found.append(self.backend.samples(bell_circuit(n), angles, shots=1, draws=draws)[:, 0])
        return outcomes_of(np.array(found))

    def _drawn_bell_outcomes(self, rows: np.ndarray, pairs: int) -> np.ndarray:
        n, (letter, *bits) = self.letters.shape[1], np.indices((3, 2, 2)).reshape(3, -1, 1)
        with unmetered():
            table = self.backend.frequencies(bell_circuit(1), _preparing(letter, np.hstack(bits)))
        signs = self._eigenstates(rows)[:, : 2 * pairs]
        cases = 4 * self.letters[rows, None] + 2 * signs[:, 0::2] + signs[:, 1::2]
        random = _uniforms(self.ids[rows, None, None], _SHOTS, *np.ogrid[:pairs, :n])
        outcomes = (random[..., None] >= table.cumsum(axis=1)[cases, :3]).sum(axis=-1)
        return (outcomes_of(outcomes >> 1) << n) | outcomes_of(outcomes & 1)

    def _eigenstates(self, rows: np.ndarray) -> np.ndarray:
        """(rows, copies, n) bits: the sign of each qubit's eigenstate."""
        ids, (copy, qubit) = self.ids[rows, None], np.ogrid[: self.copies, : self.letters.shape[1]]
        bits = (_uniforms(ids[:, None], _SIGNS, copy, qubit) < 0.5).astype(int)
        odd = _uniforms(ids, _NOISE, copy[:, 0]) < (1 - self.means[rows, None]) / 2
        bits[..., 0] = (odd + bits[..., 1:].sum(axis=2)) % 2
        return bits


def _preparing(letters: np.ndarray, bits: np.ndarray) -> np.ndarray:
    """(rows, 2n): the RX and RY of each qubit that prepare (rows, n) eigenstates."""
    return (np.pi * bits[..., None] * [1, 0] - TURNS[letters]).reshape(len(bits), -1)


def _numbered(letters: np.ndarray) -> np.ndarray:
    return letters @ 3 ** np.arange(letters.shape[-1])


def _uniforms(*parts: np.ndarray | int) -> np.ndarray:
    return (draw_ids(*parts) >> np.uint64(11)) * 2.0**-53


def _simulation(work: Callable) -> Callable:
    """Mark its time as a simulator's, which is never part of a device's cost."""

    def timed(*arguments: object) -> object:
        started = process_time()
        found = work(*arguments)
        bill_backend_time(process_time() - started)
        return found

    return timed
