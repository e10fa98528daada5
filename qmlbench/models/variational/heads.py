"""The classical end of a model: from measured expectation values to scores and a loss."""

from dataclasses import dataclass

import numpy as np

from qmlbench.models.variational.losses import Loss, cross_entropy, log_softmax

_NO_WEIGHTS = np.empty(0)


@dataclass(frozen=True)
class Head:
    """scores = values · A + b. A is the identity unless `matrix`, and b is zero unless `bias`."""

    loss: Loss
    inputs: int = 1
    outputs: int = 1
    matrix: bool = False
    bias: bool = False
    sharpness: float = 1.0  # multiplies the scores that the loss sees

    @property
    def size(self) -> int:
        return self.outputs * (self.matrix * self.inputs + self.bias)

    def start(self, rng: np.random.Generator) -> np.ndarray:
        """The flat weights: A, then b."""
        matrix = rng.normal(0, 1 / self.inputs, self.matrix * self.inputs * self.outputs)
        return np.append(matrix, np.zeros(self.bias * self.outputs))

    def scores(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """(rows, inputs) -> (rows, outputs)."""
        scores = values.dot(self._matrix(weights)) if self.matrix else values
        return scores + weights[-self.outputs :] if self.bias else scores

    def differentiate(
        self, values: np.ndarray, weights: np.ndarray, targets: np.ndarray
    ) -> tuple[float, np.ndarray, np.ndarray]:
        """The loss summed over rows, and its derivatives by the values and by the weights."""
        scores = self.scores(values, weights)
        if self.sharpness == 1:
            loss, slopes = self.loss(scores, targets)
        else:
            loss, slopes = self.loss(scores * self.sharpness, targets)
            slopes = slopes * self.sharpness
        by_bias = slopes.sum(axis=0) if self.bias else _NO_WEIGHTS
        if not self.matrix:
            return loss, slopes, by_bias
        by_weights = np.concatenate((values.T.dot(slopes).ravel(), by_bias))
        return loss, slopes.dot(self._matrix(weights).T), by_weights

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """(rows, outputs) -> (rows, classes): the softmax that was trained, or else (1 + f)/2."""
        if self.loss is cross_entropy:
            logits = scores if self.outputs > 1 else class_scores(scores) / 2
            return np.exp(log_softmax(self.sharpness * logits))
        chances = np.maximum(1 + class_scores(scores), np.finfo(float).tiny)
        return chances / chances.sum(axis=1, keepdims=True)

    def _matrix(self, weights: np.ndarray) -> np.ndarray:
        return weights[: self.inputs * self.outputs].reshape(self.inputs, self.outputs)


def class_scores(scores: np.ndarray) -> np.ndarray:
    """A column for each class, where two classes shared the one column f."""
    return np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores


def multiclass_head(inputs: int, classes: int) -> Head:
    """A trained softmax layer, from which every class is reachable on any number of qubits."""
    return Head(cross_entropy, inputs, classes, matrix=True, bias=True, sharpness=6.0)
