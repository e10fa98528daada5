"""Our models with the quirks of the published runs put in, to test why some results differ."""

from collections.abc import Callable
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from qmlbench.backends import open_backend
from qmlbench.circuits.ansatzes import blank, symbols
from qmlbench.core.seeds import derive_rng
from qmlbench.models import MODELS
from qmlbench.models.base import Run
from qmlbench.models.training.settings import Training
from qmlbench.models.variational.kitchen_sinks import KitchenSinks
from qmlbench.models.variational.metric_learner import MetricLearner


def iqp_coupled_once(features: int, repeats: int) -> Any:
    """The IQP encoding with its ZZ gates in the first repeat only."""
    circuit, x = blank(features), symbols("x", features)
    for repeat in range(repeats):
        circuit.h(circuit.qubits)
        for i in range(features):
            circuit.rz(x[i], i)
        for i, j in () if repeat else combinations(range(features), 2):
            circuit.rzz(x[i] * x[j], i, j)
    return circuit


_draws = cache(derive_rng)


class SharedDraw(KitchenSinks):
    """One random number decides every shot of a call, and each call draws another."""

    def measure(self, run: Run, X: np.ndarray) -> np.ndarray:
        draw, episode = _draws(run.seed, X.shape[1]).random(), self.episode(run)
        chances = (open_backend("native").frequencies(episode, self.angles(run, x)) for x in X)
        outcomes = np.array([(each.cumsum(axis=1) < draw).sum(axis=1) for each in chances])
        return (outcomes[:, :, None] >> np.arange(self.qubits(run)) & 1).reshape(len(X), -1)


class FixedPairs(MetricLearner):
    """The k-th row of one class only ever meets the k-th row of the other."""

    def partners(self, y: np.ndarray) -> Callable[[np.ndarray, int], list[np.ndarray]]:
        partner = np.empty_like(y)
        for label in (0, 1):
            partner[y == label] = np.resize(np.flatnonzero(y != label), (y == label).sum())
        return lambda rows, draw: [partner[rows]]


def has_control(name: str, params: dict[str, Any]) -> bool:
    repeats = params.get("repeats", params.get("encoding.repeats"))
    return name in ("kitchen_sinks", "metric_learner") or (name.startswith("iqp") and repeats > 1)


def as_published(model: Any) -> Any:
    settings = model.model_dump(mode="json")
    if model.kind == "kitchen_sinks":
        return SharedDraw.parse(settings)
    if model.kind == "metric_learner":
        return FixedPairs.parse(settings)
    encoding = {"kind": "python", "function": f"{__name__}:iqp_coupled_once"}
    if model.kind == "fidelity_kernel":
        encoding["options"] = {"repeats": model.encoding.repeats}
        return MODELS.parse(settings | {"encoding": encoding})
    encoding["options"] = {"repeats": model.repeats}
    circuit = {"encoding": encoding, "ansatz": "entangling_cz", "layers": model.layers}
    training = {name: settings[name] for name in Training.model_fields}
    readout = {"observable": "ZZ", "loss": "linear"}
    return MODELS.parse({"kind": "variational", **circuit, **readout, **training})
