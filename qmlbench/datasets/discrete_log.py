"""The discrete logarithm problem of Liu, Arunachalam and Temme 2021 (arXiv:2010.02174)."""

from math import isqrt
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from qmlbench.core.errors import InputError
from qmlbench.datasets.base import Dataset, pool_rows
from qmlbench.datasets.data import Data


class DiscreteLog(Dataset):
    """A positive control: x is labelled +1 where (log_g x − s) mod (p − 1) < (p − 1)/2."""

    task: Literal["classification"] = "classification"
    """What is learned."""
    features: Literal[1] = 1
    """The one feature is the integer x."""
    p: Annotated[int, Field(ge=11, le=2**20)] = 1019
    """The prime modulus."""
    g: Annotated[int, Field(ge=2)] | None = None
    """A generator of the integers 1 to p − 1. By default, the least."""

    @model_validator(mode="after")
    def _is_a_cyclic_group(self) -> Self:
        if _prime_factors(self.p) != {self.p}:
            raise InputError(f"p must be a prime, such as 251 or 1019, and {self.p} is not.")
        if self.g is not None and not _generates(self.g, self.p):
            raise InputError(f"the powers of g = {self.g} miss some of 1 to p − 1. Leave `g` out.")
        return self

    def make(self, rng: np.random.Generator, largest_train_size: int) -> Data:
        p, order = self.p, self.p - 1
        g = self.g or next(g for g in range(2, p) if _generates(g, p))
        secret = rng.integers(order)
        # No x twice: a repeat could be looked up, with no logarithm.
        logs = rng.choice(order, min(order, pool_rows(largest_train_size)), replace=False)
        return Data(
            np.array([[pow(g, log, p)] for log in logs.tolist()], float),
            ((logs - secret) % order < order / 2).astype(np.int64),
            classes=("-1", "1"),
            angles=True,
            control="positive",
            facts={"p": p, "g": g},
            notes=[f"Labels follow the discrete logarithm to base {g} modulo {p}."],
        )


def _generates(g: int, p: int) -> bool:
    return g < p and all(pow(g, (p - 1) // factor, p) != 1 for factor in _prime_factors(p - 1))


def _prime_factors(number: int) -> set[int]:
    for factor in range(2, isqrt(number) + 1):
        if number % factor == 0:
            return {factor} | _prime_factors(number // factor)
    return {number}
