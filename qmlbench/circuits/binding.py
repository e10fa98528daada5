"""Angles for training, where features are fixed per row and weights are shared by all rows."""

from collections.abc import Sequence

import numpy as np

from qmlbench.circuits.expressions import OPERATIONS, Expressions

# A function that is affine in the weights: the coefficient of each weight, and under the key
# `_OFFSET` the rest. A coefficient is a number, or an array with a value per row.
_Affine = dict[int, np.ndarray | float]
_OFFSET = -1


class Binding:
    """Expressions whose parameters `columns` are read from `data` (rows, columns).

    The other parameters, in natural order, are the weights. `trained` lists the slots that
    depend on a weight.
    """

    def __init__(self, expressions: Expressions, columns: Sequence[int], data: np.ndarray) -> None:
        self._expressions = expressions
        self._columns = np.array(columns, dtype=int)
        self._data = np.asarray(data, dtype=float)
        self._weights = np.setdiff1d(np.arange(len(expressions.parameters)), self._columns)
        self.num_weights = len(self._weights)
        forms, moving = self._analyse()
        slots = [forms[node] for node in expressions.outputs]
        self.trained = tuple(s for s, node in enumerate(expressions.outputs) if moving[node])
        self._affine = None not in slots
        if self._affine:
            self._tabulate([form for form in slots if form is not None])

    def angles(self, weights: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        """(weights,) -> (rows, slots), for the given rows of the data."""
        if not self._affine:
            return self._expressions.evaluate(self._values(weights, rows))
        terms = np.append(weights, 1.0)[self._term_weight] * self._term_factor
        matrix = np.bincount(self._term_cell, terms, self._shape[0] * self._shape[1])
        return self._basis[rows].dot(matrix.reshape(self._shape))

    def pullback(
        self, weights: np.ndarray, rows: np.ndarray | slice, d_angles: np.ndarray
    ) -> np.ndarray:
        """Derivatives in the angles (rows, slots) -> in the weights, summed over the rows."""
        if not self._affine:
            slopes = self._expressions.pullback(self._values(weights, rows), d_angles)
            return slopes[:, self._weights].sum(axis=0)
        terms = self._basis[rows].T.dot(d_angles).take(self._term_cell) * self._term_factor
        return np.bincount(self._term_weight, terms, self.num_weights + 1)[:-1]

    def _values(self, weights: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
        features = self._data[rows]
        values = np.empty((len(features), len(self._expressions.parameters)))
        values[:, self._columns] = features
        values[:, self._weights] = weights
        return values

    def _analyse(self) -> tuple[list[_Affine | None], list[bool]]:
        """For each node: its affine form if it has one, and whether any weight moves it."""
        names = self._expressions.parameters
        leaves: dict[str, _Affine] = {names[p]: {w: 1.0} for w, p in enumerate(self._weights)}
        leaves |= {names[p]: {_OFFSET: self._data[:, c]} for c, p in enumerate(self._columns)}
        forms: list[_Affine | None] = []
        with np.errstate(all="ignore"):
            for op, operands, leaf in self._expressions.nodes:
                if operands:
                    forms.append(_combine(op, [forms[i] for i in operands]))
                else:
                    forms.append(leaves[leaf] if op == "parameter" else {_OFFSET: leaf})
        return forms, [form is None or not _is_known(form) for form in forms]

    def _tabulate(self, slots: list[_Affine]) -> None:
        """Write the angles as basis(rows) @ matrix(weights), a term for each coefficient."""
        ones = np.ones(len(self._data))
        basis = {ones.tobytes(): (0, ones)}
        cells, weights, factors = [], [], []
        for slot, form in enumerate(slots):
            for weight, coefficient in form.items():
                index, factor = 0, coefficient
                if isinstance(coefficient, np.ndarray):
                    entry = (len(basis), coefficient)
                    index, factor = basis.setdefault(coefficient.tobytes(), entry)[0], 1.0
                cells.append(index * len(slots) + slot)
                weights.append(self.num_weights if weight == _OFFSET else weight)
                factors.append(factor)
        self._basis = np.column_stack([column for _, column in basis.values()])
        self._shape = (len(basis), len(slots))
        self._term_cell = np.array(cells, dtype=int)
        self._term_weight = np.array(weights, dtype=int)
        self._term_factor = np.array(factors, dtype=float)
        if not np.isfinite(self._basis).all():
            # Raises the error that names the row.
            self._expressions.evaluate(self._values(np.ones(self.num_weights), slice(None)))


def _is_known(form: _Affine) -> bool:
    return form.keys() == {_OFFSET}


def _combine(op: str, operands: list[_Affine | None]) -> _Affine | None:
    forms = [form for form in operands if form is not None]
    if len(forms) < len(operands):
        return None
    function = OPERATIONS[op][0]
    if all(map(_is_known, forms)):
        return {_OFFSET: function(*(form[_OFFSET] for form in forms))}
    a, b = forms[0], forms[-1]
    if op in ("add", "sub"):
        return {key: function(a.get(key, 0.0), b.get(key, 0.0)) for key in a | b}
    if op == "mul" and _is_known(a):
        a, b = b, a
    if op in ("mul", "div") and _is_known(b):
        return {key: function(value, b[_OFFSET]) for key, value in a.items()}
    return None
