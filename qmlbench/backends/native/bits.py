"""Linear algebra over GF(2), on integers read as vectors of bits."""

from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import xor


def dot(a: int, b: int) -> int:
    return (a & b).bit_count() & 1


def orthogonal(vector: int, others: Iterable[int]) -> bool:
    for other in others:  # noqa: SIM110 - the compiler's hottest loop; `any` takes twice as long
        if (vector & other).bit_count() & 1:
            return False
    return True


def reduced(vector: int, basis: Iterable[int]) -> int:
    """What is left of `vector` outside the span of a basis made by `extended`."""
    for member in basis:
        if vector ^ member < vector:
            vector ^= member
    return vector


def extended(basis: list[int], *vectors: int) -> list[int]:
    """A basis that also spans `vectors`: ascending, and no member has another's highest bit."""
    for vector in vectors:
        if new := reduced(vector, basis):
            basis = sorted([*(min(member, member ^ new) for member in basis), new])
    return basis


def split(basis: Sequence[int], masks: Iterable[int]) -> tuple[list[int], list[int]]:
    """The same span as two lists: vectors dual to the first independent masks, and the rest.

    The i-th dual vector is seen by the i-th independent mask alone. No mask sees the rest.
    """
    duals: list[int] = []
    rest = list(basis)
    for mask in masks:
        if pivot := next((vector for vector in rest if dot(vector, mask)), 0):
            rest.remove(pivot)
            rest = [vector ^ pivot * dot(vector, mask) for vector in rest]
            duals = [*(vector ^ pivot * dot(vector, mask) for vector in duals), pivot]
    return duals, rest


def steps(basis: Iterable[int]) -> list[int]:
    """How to count through a span: from member j - 1 to j, XOR `steps[trailing zeros of j]`."""
    return list(accumulate(basis, xor))
