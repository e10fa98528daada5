"""Angle expressions as a flat list of operations, evaluated for all rows at once."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from qmlbench.core.errors import InputError

# Each operation, then its derivative in each operand given the operands and the result y.
OPERATIONS: dict[str, tuple[Callable[..., np.ndarray], ...]] = {
    "add": (np.add, lambda a, b, y: np.ones_like(y), lambda a, b, y: np.ones_like(y)),
    "sub": (np.subtract, lambda a, b, y: np.ones_like(y), lambda a, b, y: -np.ones_like(y)),
    "mul": (np.multiply, lambda a, b, y: b, lambda a, b, y: a),
    "div": (np.divide, lambda a, b, y: 1 / b, lambda a, b, y: -y / b),
    "pow": (
        np.power,
        lambda a, b, y: b * a ** (b - 1),
        lambda a, b, y: y * np.log(np.where(a == 0, 1, a)),
    ),
    "sin": (np.sin, lambda a, y: np.cos(a)),
    "cos": (np.cos, lambda a, y: -np.sin(a)),
    "tan": (np.tan, lambda a, y: 1 + y * y),
    "asin": (np.arcsin, lambda a, y: 1 / np.sqrt(1 - a * a)),
    "acos": (np.arccos, lambda a, y: -1 / np.sqrt(1 - a * a)),
    "atan": (np.arctan, lambda a, y: 1 / (1 + a * a)),
    "exp": (np.exp, lambda a, y: y),
    "log": (np.log, lambda a, y: 1 / a),
    "abs": (np.abs, lambda a, y: np.sign(a)),
    "sign": (np.sign, lambda a, y: np.zeros_like(y)),
    "conj": (np.positive, lambda a, y: np.ones_like(y)),
}


class Node(NamedTuple):
    """An operation on earlier nodes, or else a "parameter" or "constant" with its name or value."""

    op: str
    operands: tuple[int, ...] = ()
    leaf: Any = None


def natural_order(names: Iterable[str]) -> tuple[str, ...]:
    """Sorted with runs of digits read as numbers, so that t2 precedes t10."""

    def key(name: str) -> tuple[list, str]:
        parts = re.split(r"(\d+)", name)
        return [int(part) if i % 2 else part for i, part in enumerate(parts)], name

    return tuple(sorted(set(names), key=key))


@dataclass(frozen=True)
class Expressions:
    """Functions of `parameters`: function j is the value of node `outputs[j]`."""

    parameters: tuple[str, ...] = ()
    nodes: tuple[Node, ...] = ()
    outputs: tuple[int, ...] = ()

    def evaluate(self, values: np.ndarray) -> np.ndarray:
        """(rows, parameters) -> (rows, outputs)."""
        result = np.ascontiguousarray(self._table(values)[self._outputs].T)
        if not np.isfinite(result).all():
            row = np.argwhere(~np.isfinite(result))[0, 0]
            raise InputError(
                f"row {row} gives a gate an angle that is not finite. Remove missing values, "
                "and scale the features into the domain of the circuit's expressions."
            )
        return result

    def pullback(self, values: np.ndarray, cotangent: np.ndarray) -> np.ndarray:
        """(rows, parameters), (rows, outputs) -> (rows, parameters), by the chain rule."""
        table = self._table(values)
        slopes = np.zeros_like(table)
        _add_rows(slopes, self._outputs, cotangent.T)
        # An undefined slope, as of x**2 in its exponent at x < 0, only ever reaches a constant.
        with np.errstate(all="ignore"):
            for op, nodes, operands in reversed(self._levels):
                arguments = (*table[operands], table[nodes])
                for operand, derivative in zip(operands, OPERATIONS[op][1:], strict=True):
                    _add_rows(slopes, operand, slopes[nodes] * derivative(*arguments))
        gradient = np.zeros((len(self.parameters), len(values)))
        nodes, columns = self._leaves["parameter"]
        _add_rows(gradient, columns, slopes[nodes])
        return gradient.T

    def joined(self, other: "Expressions") -> "Expressions":
        """These functions, then the other's. Parameters of one name are the same parameter."""
        shift = len(self.nodes)
        moved = (Node(op, tuple(i + shift for i in args), leaf) for op, args, leaf in other.nodes)
        return Expressions(
            natural_order(self.parameters + other.parameters),
            (*self.nodes, *moved),
            (*self.outputs, *(i + shift for i in other.outputs)),
        )

    def _table(self, values: np.ndarray) -> np.ndarray:
        """The value of every node: (nodes, rows)."""
        values = np.asarray(values, dtype=float)
        if values.ndim != 2 or values.shape[1] != len(self.parameters):
            raise InputError(
                f"the circuit has {len(self.parameters)} parameters, so it needs an array with "
                f"as many columns, but it got one of shape {values.shape}."
            )
        table = np.empty((len(self.nodes), len(values)))
        nodes, columns = self._leaves["parameter"]
        table[nodes] = values.T[columns]
        nodes, constants = self._leaves["constant"]
        table[nodes] = constants[:, None]
        with np.errstate(all="ignore"):
            for op, nodes, operands in self._levels:
                table[nodes] = OPERATIONS[op][0](*table[operands])
        return table

    @cached_property
    def _outputs(self) -> np.ndarray:
        return np.array(self.outputs, dtype=int)

    @cached_property
    def _leaves(self) -> dict[str, tuple[np.ndarray, np.ndarray]]:
        """Where the parameters and constants stand, with their columns and values."""
        column = {name: i for i, name in enumerate(self.parameters)}
        named = {i: column[n.leaf] for i, n in enumerate(self.nodes) if n.op == "parameter"}
        known = {i: n.leaf for i, n in enumerate(self.nodes) if n.op == "constant"}
        return {
            "parameter": (np.fromiter(named, int), np.fromiter(named.values(), int)),
            "constant": (np.fromiter(known, int), np.fromiter(known.values(), float)),
        }

    @cached_property
    def _levels(self) -> list[tuple[str, np.ndarray, np.ndarray]]:
        """Nodes of one depth and operation, with their operands: one NumPy call each."""
        depths: list[int] = []
        groups = defaultdict(list)
        for i, (op, operands, _) in enumerate(self.nodes):
            depths.append(1 + max((depths[j] for j in operands), default=0))
            if operands:
                groups[depths[i], op].append(i)
        return [
            (op, np.array(nodes), np.array([self.nodes[i].operands for i in nodes]).T)
            for (_, op), nodes in sorted(groups.items())
        ]


def _add_rows(total: np.ndarray, rows: np.ndarray, addends: np.ndarray) -> None:
    """total[rows] += addends, with repeats. NumPy's `add.at` is quick only on flat arrays."""
    width = total.shape[1]
    np.add.at(
        total.reshape(-1), (rows[:, None] * width + np.arange(width)).ravel(), addends.ravel()
    )
