"""The compiled loops that evaluate and differentiate angle expressions, 32 rows at a time.

`code` has a row for each node: its operation's place in `expressions.OPERATIONS`, two operands,
and whether its derivative is wanted. A leaf's operand counts constants, weights or columns.
An output is a node, or ~i for weight i itself. Angles and their cotangent are (outputs, rows).
"""

import math

import numpy as np
from numba import types

from qmlbench.core.jit import inner, unchecked

CONSTANT, WEIGHT, COLUMN, ADD, SUB, MUL, DIV, POW = range(8)
SIN, COS, TAN, ASIN, ACOS, ATAN, EXP, LOG, ABS, SIGN = range(8, 18)

_ROWS = 32
_I1, _I2, _F1, _F2 = (
    types.Array(kind, dimensions, "C", readonly=True)
    for kind in (types.int64, types.float64)
    for dimensions in (1, 2)
)
_INPUTS, _OUT = (_I2, _F1, _I1, _F1, _F2), types.float64[:, ::1]


@inner
def _apply(op: int, a: float, b: float) -> tuple[float, float, float]:
    """The value, and its derivatives in `a` and `b`."""
    if op == DIV:
        return a / b, 1 / b, -a / b / b
    if op == POW:
        return a**b, b * a ** (b - 1), a**b * math.log(a) if a else 0.0
    if op == SIN:
        return math.sin(a), math.cos(a), 0.0
    if op == COS:
        return math.cos(a), -math.sin(a), 0.0
    if op == TAN:
        return math.tan(a), 1 + math.tan(a) * math.tan(a), 0.0
    if op == ASIN:
        return math.asin(a), 1 / math.sqrt(1 - a * a), 0.0
    if op == ACOS:
        return math.acos(a), -1 / math.sqrt(1 - a * a), 0.0
    if op == ATAN:
        return math.atan(a), 1 / (1 + a * a), 0.0
    if op == EXP:
        return math.exp(a), math.exp(a), 0.0
    if op == LOG:
        return math.log(a), 1 / a, 0.0
    sign = np.sign(a)
    return (abs(a), sign, 0.0) if op == ABS else (sign, 0.0, 0.0)


@inner
def _fill(
    code: np.ndarray,
    constants: np.ndarray,
    weights: np.ndarray,
    data: np.ndarray,
    first: int,
    table: np.ndarray,
) -> None:
    """The value of every node, for the rows from `first`."""
    count = min(_ROWS, len(data) - first)
    for i in range(len(code)):
        op, a, b = code[i, 0], np.uint64(code[i, 1]), np.uint64(code[i, 2])
        if op <= WEIGHT:
            value = weights[a] if op == WEIGHT else constants[a]
            for j in range(count):
                table[i, j] = value
        elif op == COLUMN:
            for j in range(count):
                table[i, j] = data[first + j, a]
        elif op == MUL:
            for j in range(count):
                table[i, j] = table[a, j] * table[b, j]
        elif op <= SUB:
            sign = 1.0 if op == ADD else -1.0
            for j in range(count):
                table[i, j] = table[a, j] + sign * table[b, j]
        else:
            for j in range(count):
                table[i, j] = _apply(op, table[a, j], table[b, j])[0]


@inner
def _total(values: np.ndarray) -> float:
    """Four sums at a time, since each addition has to wait for the last."""
    a = b = c = d = 0.0
    for j in range(len(values) // 4):
        a, b = a + values[4 * j], b + values[4 * j + 1]
        c, d = c + values[4 * j + 2], d + values[4 * j + 3]
    for j in range(len(values) & ~3, len(values)):
        a += values[j]
    return (a + b) + (c + d)


@unchecked((*_INPUTS, _OUT, _OUT))
def evaluate(
    code: np.ndarray,
    constants: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray,
    data: np.ndarray,
    table: np.ndarray,
    angles: np.ndarray,
) -> None:
    """Fill `angles`, with `table` (nodes, 32) as scratch."""
    for first in range(0, len(data), _ROWS):
        _fill(code, constants, weights, data, first, table)
        for slot, node in enumerate(outputs):
            row = angles[slot, first:]
            for j in range(min(_ROWS, len(row))):
                row[j] = weights[~node] if node < 0 else table[node, j]


@unchecked((*_INPUTS, _F2, _OUT, types.float64[::1], _OUT))
def pull_back(
    code: np.ndarray,
    constants: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray,
    data: np.ndarray,
    cotangent: np.ndarray,
    table: np.ndarray,
    by_weights: np.ndarray,
    by_data: np.ndarray,
) -> None:
    """Add the wanted derivatives to `by_weights` and `by_data`. `table` is (2 nodes, 32)."""
    nodes = np.uint64(len(code))
    for first in range(0, len(data), _ROWS):
        count = min(_ROWS, len(data) - first)
        _fill(code, constants, weights, data, first, table)
        for i in range(len(code), 2 * len(code)):
            for j in range(count):
                table[i, j] = 0.0
        for slot, node in enumerate(outputs):
            row = cotangent[slot, first : first + _ROWS]
            if node < 0:
                by_weights[~node] += _total(row)
            else:
                for j in range(count):
                    table[len(code) + node, j] += row[j]
        for i in range(len(code) - 1, -1, -1):
            op, a, b = code[i, 0], np.uint64(code[i, 1]), np.uint64(code[i, 2])
            if not code[i, 3]:
                continue
            slopes = nodes + np.uint64(i)
            if op == WEIGHT:
                by_weights[a] += _total(table[slopes, :count])
            elif op == COLUMN:
                for j in range(count):
                    by_data[first + j, a] += table[slopes, j]
            else:
                for j in range(count):
                    if op == MUL:
                        by_a, by_b = table[b, j], table[a, j]
                    elif op <= SUB:
                        by_a, by_b = 1.0, 1.0 if op == ADD else -1.0
                    else:
                        _, by_a, by_b = _apply(op, table[a, j], table[b, j])
                    table[nodes + a, j] += table[slopes, j] * by_a
                    table[nodes + b, j] += table[slopes, j] * by_b
