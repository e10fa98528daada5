"""Any classical classifier on Pauli expectations estimated from classical shadows."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, SerializeAsAny, WithJsonSchema

from qmlbench.backends import backend_spec
from qmlbench.core.errors import InputError
from qmlbench.models import MODELS
from qmlbench.models.base import Fold, Model, Prediction, QuantumModel, Run, Space, Workload
from qmlbench.models.kernels.kernel import Kernel
from qmlbench.models.kernels.reductions import local_paulis
from qmlbench.models.quantum_data.base import check_access
from qmlbench.models.quantum_data.kernels import ProjectionOfCopies
from qmlbench.models.quantum_data.state_copies import preparation


def _a_baseline(model: Model) -> Model:
    if model.takes_shots or "classification" not in model.tasks:
        raise InputError(f"{model.kind} is no classical classifier. Try logistic or rbf_svm.")
    return model


class ShadowFeatures(QuantumModel):
    """A classical classifier on local expectations, from single copies in random Pauli bases."""

    side = "classical"
    tasks = frozenset({"ground_states"})
    measured_by = frozenset({"reduction", "bases"})

    classifier: Annotated[
        SerializeAsAny[Model],
        BeforeValidator(MODELS.parse),
        AfterValidator(_a_baseline),
        WithJsonSchema({"type": ["string", "object"]}),
    ] = Field("logistic", validate_default=True)
    """The name or the settings of a baseline, which is tuned over its own space."""
    reduction: Literal[1, 2] = 2
    """The features are the Pauli strings on at most this many qubits."""
    bases: int = Field(64, ge=1, le=10**5)
    """The most random bases, and so circuits, over which a row's shots are dealt out."""

    def default_space(self, run: Run) -> Space:
        inner = self.classifier
        space = {**inner.default_space(self._on_features(run)), **inner.search}
        return {".".join(["classifier", *inner.setting_path(k)]): v for k, v in space.items()}

    def workload(self, run: Run, predictions: int) -> Workload:
        check_access(run, self.features)
        bound = self._shadows(run).bound(preparation(run.features), run.train_size, predictions)
        for batch in bound[0].batches:
            backend_spec(run.backend).check(run.features, batch.shots)
        seconds = self.classifier.workload(self._on_features(run), predictions).seconds
        return Workload(run.features, measure=bound[0], predict=bound[1], seconds=seconds)

    def measure(self, run: Run, X: Any) -> np.ndarray:
        return self._shadows(run).measure(X)

    def fit(self, run: Run, X: Any, y: np.ndarray, measured: Any) -> Any:
        return self.classifier.fit(self._on_features(run), measured, y, None)

    def predict(self, run: Run, fitted: Any, X: Any) -> Prediction:
        return self.classifier.predict(self._on_features(run), fitted, self.measure(run, X))

    def held_out(
        self, run: Run, X: Any, y: np.ndarray, measured: Any, folds: Sequence[Fold]
    ) -> Iterator[Prediction]:
        return self.classifier.held_out(self._on_features(run), measured, y, None, folds)

    def _shadows(self, run: Run) -> Kernel:
        settings = self.model_dump(include={"reduction", "bases"})
        return ProjectionOfCopies(shots=run.shots, measurement="shadows", **settings)

    def _on_features(self, run: Run) -> Run:
        features = len(local_paulis(run.features, self.reduction))
        return replace(run, task="classification", features=features, shots=None)
