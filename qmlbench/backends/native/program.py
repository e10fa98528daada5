"""Compiles groups of rotations into the arrays that the interpreter runs.

A *stage* is a run of groups whose directions span a small subspace. Each coset of it is a *block*
that the stage never leaves, so a block is copied into cache once and takes all of the stage's
*passes* there. A pass is either three commuting rotations, or one group by way of a table of its
cosines and sines. Each distinct angle is a *seed*, the sum of some *terms*; *doublings* multiply
seeds up into a table.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from qmlbench.backends.native.bits import dot, extended, reduced, split, steps
from qmlbench.backends.native.lanes import LANES
from qmlbench.backends.native.rotations import IMAGINARY, Group, rewrite
from qmlbench.circuits.template import Template

WHOLE_QUBITS = 11
"""States up to this width are one block."""
BLOCK_QUBITS = 10
UNIT = 0
"""The table entry of angle 0. Seeds follow it, and the doublings' results follow those."""


def record(numbers: str, **others: tuple | type) -> np.dtype:
    return np.dtype([*((name, np.int64) for name in numbers.split()), *others.items()], align=True)


STEPS = 16
# Amplitude j of block b has the index origin ^ (the `cosets` picked by b) ^ (j walked by `steps`).
STAGE = record(
    "first_pass first_trained last_pass first_term last_term seeds origin size coset_bits",
    steps=(np.int64, STEPS),
    cosets=(np.int64, 40),
)
# `steps` walks to the first member of each of `count` pairs, or sets of eight in a triple.
PASS = record(
    "is_triple count table table_mask first_doubling last_doubling",
    steps=(np.int64, STEPS),
    directions=(np.int64, 3),
    seeds=(np.int64, 3),
)
# Entries j and half + j of `out` are low[j] * high[j] and low[j] * conj(high[j]).
DOUBLING = record("out half low low_mask high high_mask")
# A term changes sign in the blocks that its mask sees.
TERM = record("seed slot mask", factor=np.float64)


class Program(NamedTuple):
    code: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]
    """Stages, passes, doublings and terms."""
    forwards: range
    """The stages to run."""
    backwards: range
    """The stages to undo for a gradient."""
    slots: int
    width: int
    outcomes: int
    workspace: int
    """Floats of scratch memory that a thread needs."""
    cost: int
    """Roughly the nanoseconds that a row takes."""


@lru_cache(maxsize=64)
def compile_template(
    template: Template,
    measured: tuple[int, ...] | None,
    trained: tuple[int, ...] | None,
    lone: bool = False,
) -> Program:
    """See `rewrite` for `measured`. Gradients are computed back to the first `trained` slot.

    For a `lone` row, even a small state is cut into blocks, so that they fill the lanes.
    """
    n = template.num_qubits
    if measured and len(set(measured) & set(range(n))) < len(measured):
        raise ValueError(f"measured qubits {measured} must be distinct and below {n}")
    check_gates(template)
    groups, origin = rewrite(template, measured)
    width = BLOCK_QUBITS if n > WHOLE_QUBITS else n
    if lone and n > 6:
        width = min(width, n + 1 - LANES.bit_length())
    writer = _Writer(set(range(template.num_slots) if trained is None else trained), width)
    for span, members in _stages(groups, width):
        writer.add_stage(span, members, origin)
    return writer.program(template.num_slots, 2**n, 2 ** len(measured or ()))


def check_gates(template: Template) -> None:
    """Refuse what would send the compiled loops, which check nothing, outside their arrays."""
    wires, slots = set(range(template.num_qubits)), template.num_slots
    for gate in template.gates:
        if gate.slot >= slots or len(wires.intersection(gate.qubits)) < len(gate.qubits):
            raise ValueError(f"{gate} does not fit {len(wires)} qubits and {slots} slots")


def _stages(groups: list[Group], width: int) -> Iterator[tuple[list[int], list[Group]]]:
    """Fill each stage greedily, also with later groups that commute with those left waiting."""
    queue = groups[::-1]
    while True:
        span: list[int] = []
        members: list[Group] = []
        waiting: list[Group] = []
        while queue and len(waiting) < 4 * width:
            group = queue.pop()
            wider = extended(span, group.direction & ~IMAGINARY)
            if len(wider) <= width and all(
                other.commutes(group.direction, mask) for other in waiting for mask in group.terms
            ):
                span = wider
                members.append(group)
            else:
                waiting.append(group)
        yield span, members
        queue += reversed(waiting)
        if not queue:
            return


class _Writer:
    """Collects the records of a program, stage by stage."""

    def __init__(self, trained: set[int], width: int) -> None:
        self.trained, self.width = trained, width
        self.stages: list[tuple] = []
        self.passes: list[tuple] = []
        self.doublings: list[tuple] = []
        self.terms: list[tuple] = []
        self.first_trained: int | None = None
        self.reached: list[int] = []  # spans every index whose value may be other than 0
        self.workspace, self.cost = 0, 1

    def program(self, slots: int, width: int, outcomes: int) -> Program:
        records = zip(
            (self.stages, self.passes, self.doublings, self.terms),
            (STAGE, PASS, DOUBLING, TERM),
            strict=True,
        )
        stages, passes, doublings, terms = (np.array(rows, dtype) for rows, dtype in records)
        code, order = (stages, passes, doublings, terms), range(len(stages))
        trained = order[np.count_nonzero(stages["first_trained"] == stages["last_pass"]) :]
        return Program(
            code, order, trained[::-1], slots, width, outcomes, self.workspace, self.cost
        )

    def add_stage(self, span: list[int], groups: list[Group], origin: int) -> None:
        for vector in self.reached:
            if len(span) < self.width:
                span = extended(span, vector & ~IMAGINARY)
        self.block = [IMAGINARY, *span]
        self.cosets = extended([], *(reduced(vector, self.block) for vector in self.reached))
        self.seeds = 0
        self.scratch = 1 + sum(len(group.terms) for group in groups)
        # Passes skip what is still 0: qubits not yet touched, and a real state's imaginary part.
        is_real = not any(vector & IMAGINARY for vector in self.reached)
        self.active = self.block[is_real:] if self.stages else []
        first_pass, first_term = len(self.passes), len(self.terms)
        for together in _triples(groups):
            self._add_pass(together)
        self.reached = extended(self.reached, *self.active)
        first_trained = len(self.passes) if self.first_trained is None else self.first_trained
        self.stages.append(
            (
                *(first_pass, first_trained, len(self.passes), first_term, len(self.terms)),
                *(self.scratch, origin, 2 ** len(span), len(self.cosets)),
                _padded(steps(vector >> 1 for vector in span), STEPS),
                _padded([vector >> 1 for vector in self.cosets], 40),
            )
        )
        self.workspace = max(self.workspace, LANES * (7 * 2 ** len(span) + 4 * self.scratch) + 1024)

    def _add_pass(self, groups: list[Group]) -> None:
        directions = [group.direction for group in groups]
        self.active = extended(self.active, *directions)
        if len(groups) > 1 and len(self.active) < 3:
            for group in groups:
                self._add_pass([group])
            return
        if len(groups) > 1:
            walk = split(self.active, (mask for group in groups for mask in group.terms))[1]
            seeds = [self._add_seed(list(group.terms.items())) for group in groups]
            if len(groups) == 2:
                directions.append(walk.pop())
            table = (0, 0, 0, 0)
        else:
            # The first member of each pair is the one without the direction's highest bit.
            firsts = split(self.active, [1 << directions[0].bit_length() - 1])[1]
            duals, rest = split(firsts, groups[0].terms)
            walk, seeds, table = duals + rest, [], self._add_table(groups[0], duals)
        slots = (slot for group in groups for factors in group.terms.values() for slot in factors)
        if self.first_trained is None and not self.trained.isdisjoint(slots):
            self.first_trained = len(self.passes)
        self.cost += 10 + (2 ** (len(self.active) + len(self.cosets)) >> 2)
        self.passes.append(
            (
                *(len(groups) > 1, 2 ** len(walk), *table),
                _padded(steps(map(self._offset, walk)), STEPS),
                _padded([self._offset(direction) for direction in directions], 3),
                _padded(seeds, 3),
            )
        )

    def _add_table(self, group: Group, duals: list[int]) -> tuple[int, int, int, int]:
        by_pattern: dict[int, list] = {}
        for mask, factors in group.terms.items():
            pattern = sum(dot(mask, dual) << i for i, dual in enumerate(duals))
            by_pattern.setdefault(pattern, []).append((mask, factors))
        first = len(self.doublings)
        seeds = {pattern: self._add_seed(terms) for pattern, terms in by_pattern.items()}
        return *self._double(seeds, self.scratch), first, len(self.doublings)

    def _double(self, seeds: dict[int, int], out: int) -> tuple[int, int]:
        """Where the table of Σ (−1)^(pattern·j) seed will stand, and the mask of its period."""
        if not any(seeds):
            return seeds.get(0, UNIT), 0
        half = 1 << max(seeds).bit_length() - 1
        low = self._double({p: seed for p, seed in seeds.items() if p < half}, out)
        high = self._double({p - half: seed for p, seed in seeds.items() if p >= half}, out + half)
        self.doublings.append((out, half, *low, *high))
        return out, 2 * half - 1

    def _add_seed(self, terms: list[tuple[int, dict[int, float]]]) -> int:
        self.seeds += 1
        for mask, factors in terms:
            seen_by = sum(dot(mask, coset) << i for i, coset in enumerate(self.cosets))
            self.terms += [(self.seeds, slot, seen_by, factor) for slot, factor in factors.items()]
        return self.seeds

    def _offset(self, vector: int) -> int:
        """A vector of the block's span as an offset into the block's copy, in floats."""
        if self.block[-1] < 1 << len(self.block):
            return LANES * vector
        bits = (vector >> member.bit_length() - 1 & 1 for member in self.block)
        return LANES * sum(bit << i for i, bit in enumerate(bits))


def _triples(groups: list[Group]) -> Iterator[list[Group]]:
    """Runs of up to three lone rotations whose masks see only their own directions."""
    run: list[Group] = []
    for group in groups:
        if run and not (len(run) < 3 and all(_apart(group, other) for other in run)):
            yield run
            run = []
        run.append(group)
    if run:
        yield run


def _apart(a: Group, b: Group) -> bool:
    if len(a.terms) > 1 or len(b.terms) > 1:
        return False
    return not dot(a.direction, *b.terms) and not dot(b.direction, *a.terms)


def _padded(values: Sequence[int], length: int) -> list[int]:
    return [*values, *[0] * (length - len(values))]
