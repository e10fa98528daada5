"""Angle expressions as a flat list of operations, evaluated for all rows at once."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from qmlbench.core.errors import InputError
from qmlbench.core.ledger import unmetered

_NO_WEIGHTS, _NO_COLUMNS = np.empty(0), np.empty((0, 0))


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
        angles = self._code.evaluate(_NO_WEIGHTS, _matrix(values, len(self.parameters)))
        return _finite(np.ascontiguousarray(angles))

    def pullback(self, values: np.ndarray, cotangent: np.ndarray) -> np.ndarray:
        """(rows, parameters), (rows, outputs) -> (rows, parameters), by the chain rule."""
        values = _matrix(values, len(self.parameters))
        slopes = np.zeros(values.shape)
        self._code.pull_back(_NO_WEIGHTS, values, np.asarray(cotangent), slopes)
        return slopes

    def joined(self, other: "Expressions") -> "Expressions":
        """These functions, then the other's. Parameters of one name are the same parameter."""
        shift = len(self.nodes)
        moved = (Node(op, tuple(i + shift for i in args), leaf) for op, args, leaf in other.nodes)
        return Expressions(
            natural_order(self.parameters + other.parameters),
            (*self.nodes, *moved),
            (*self.outputs, *(i + shift for i in other.outputs)),
        )

    def moved_by(self, names: Iterable[str]) -> list[bool]:
        """For each node, whether it depends on any of these parameters."""
        chosen = set(names)
        moved: list[bool] = []
        for op, operands, leaf in self.nodes:
            moved.append(leaf in chosen if op == "parameter" else any(moved[i] for i in operands))
        return moved

    @cached_property
    def _code(self) -> "_Code":
        return _Code(self, [], self.parameters, self.moved_by(self.parameters), self.outputs)


class Binding:
    """Expressions for training: the parameters `columns` are read from `data` (rows, columns).

    The others, in natural order, are the weights that all rows share. `trained` lists the slots
    that depend on one.
    """

    def __init__(self, expressions: Expressions, columns: Sequence[int], data: np.ndarray) -> None:
        features = [expressions.parameters[column] for column in columns]
        weights = natural_order(set(expressions.parameters) - set(features))
        moved = expressions.moved_by(weights)
        self.num_weights = len(weights)
        self.trained = tuple(s for s, node in enumerate(expressions.outputs) if moved[node])
        self._data = _matrix(data, len(features))
        self._code = _Code(expressions, weights, features, moved, expressions.outputs)
        if len(self._data):
            # Only what the weights cannot move is checked: the rest failing is divergence.
            users = (node for node, moves in zip(expressions.nodes, moved, strict=True) if moves)
            used = {*expressions.outputs, *(i for node in users for i in node.operands)}
            still = _Code(expressions, weights, features, moved, [i for i in used if not moved[i]])
            _finite(still.evaluate(np.ones(len(weights)), self._data))

    def angles(self, weights: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """(weights,) -> (rows, slots), for the given rows of the data."""
        return self._code.evaluate(weights, self._rows(rows))

    def pullback(
        self, weights: np.ndarray, rows: np.ndarray | slice, d_angles: np.ndarray
    ) -> np.ndarray:
        """Derivatives in the angles (rows, slots) -> in the weights, summed over the rows."""
        return self._code.pull_back(weights, self._rows(rows), d_angles, _NO_COLUMNS)

    def _rows(self, rows: np.ndarray | slice) -> np.ndarray:
        if isinstance(rows, slice):
            return np.ascontiguousarray(self._data[rows])
        return self._data.take(rows, axis=0)


OPERATIONS = (
    *("constant", "weight", "column", "add", "sub", "mul", "div", "pow"),
    *("sin", "cos", "tan", "asin", "acos", "atan", "exp", "log", "abs", "sign"),
)
"""In the order in which `tape` numbers them."""


class _Code:
    """Expressions as the arrays that `tape` runs, with the checks that its loops leave out."""

    def __init__(
        self,
        expressions: Expressions,
        weights: Sequence[str],
        columns: Sequence[str],
        wanted: list[bool],
        outputs: Sequence[int],
    ) -> None:
        leaves = {name: ("weight", i) for i, name in enumerate(weights)}
        leaves |= {name: ("column", i) for i, name in enumerate(columns)}
        nodes = expressions.nodes
        # Most angles are a bare weight, which is the same in every row and needs no node.
        bare = {
            i: ~leaves[leaf][1]
            for i, (op, _, leaf) in enumerate(nodes)
            if op == "parameter" and leaves[leaf][0] == "weight"
        }
        used = {i for node in nodes for i in node.operands}
        kept = [i for i in range(len(nodes)) if i in used or i not in bare]
        place = {i: number for number, i in enumerate(kept)}
        rows = []
        constants: list[float] = []
        for i in kept:
            op, operands, leaf = nodes[i]
            operands = tuple(place[operand] for operand in operands)
            if op == "parameter":
                op, operands = leaves[leaf][0], leaves[leaf][1:]
            elif op == "constant":
                operands = (len(constants),)
                constants.append(leaf)
            rows.append((OPERATIONS.index(op), operands[0], operands[-1], wanted[i]))
        code, ends = np.array(rows, np.int64).reshape(-1, 4), place | bare
        self._arrays = code, np.array(constants, float), np.array([ends[i] for i in outputs], int)
        self._weights, self._outputs = len(weights), len(outputs)
        self._scratch = 2 * len(rows), 32

    def evaluate(self, weights: np.ndarray, data: np.ndarray) -> np.ndarray:
        """In Fortran order, which is how the built-in simulator reads angles."""
        angles, weights = np.empty((self._outputs, len(data))), _shaped(weights, self._weights)
        _tape().evaluate(*self._arrays, weights, data, np.empty(self._scratch), angles)
        return angles.T

    def pull_back(
        self, weights: np.ndarray, data: np.ndarray, cotangent: np.ndarray, by_data: np.ndarray
    ) -> np.ndarray:
        weights, by_weights = _shaped(weights, self._weights), np.zeros(self._weights)
        cotangent, table = _shaped(cotangent.T, self._outputs, len(data)), np.empty(self._scratch)
        _tape().pull_back(*self._arrays, weights, data, cotangent, table, by_weights, by_data)
        return by_weights


@cache
def _tape() -> ModuleType:
    """Loaded on first use, so that planning a study never imports Numba."""
    with unmetered():
        return import_module("qmlbench.circuits.tape")


def _shaped(array: np.ndarray, *shape: int) -> np.ndarray:
    array = np.ascontiguousarray(array, float)
    if array.shape != shape:
        raise ValueError(f"expected an array of shape {shape}, not {array.shape}")
    return array


def _matrix(values: np.ndarray, columns: int) -> np.ndarray:
    values = np.ascontiguousarray(values, float)
    if values.ndim != 2 or values.shape[1] != columns:
        raise InputError(
            f"the circuit takes {columns} parameters a row, so it needs an array with as many "
            f"columns, but it got one of shape {values.shape}."
        )
    return values


def _finite(angles: np.ndarray) -> np.ndarray:
    if not np.isfinite(angles).all():
        raise InputError(
            f"row {np.argwhere(~np.isfinite(angles))[0, 0]} gives a gate an angle that is not "
            "finite. Remove missing values, and scale the features into the domain of the "
            "circuit's expressions."
        )
    return angles
