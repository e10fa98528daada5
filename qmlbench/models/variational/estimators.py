"""Variational models as scikit-learn estimators."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qmlbench.backends import open_backend
from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Ledger, Meter, unmetered
from qmlbench.models import MODELS
from qmlbench.models.base import Prediction, Run
from qmlbench.models.training.settings import Training
from qmlbench.models.variational.base import Preset
from qmlbench.models.variational.fitting import fit_network
from qmlbench.models.variational.general import Variational, refuse_beside_circuit
from qmlbench.models.variational.network import Network

_SETTINGS = Variational.model_fields.keys() - {"backend", "shots"}


class _VariationalEstimator(BaseEstimator):
    def __init__(
        self,
        circuit: Any = None,
        *,
        preset: str | Mapping[str, Any] | None = None,
        encoding: Any = "angle",
        ansatz: Any = "tree",
        layers: int | None = None,
        reupload: bool = False,
        entangle: bool = True,
        scale: float = 1.0,
        observable: Any = None,
        readout: str = "auto",
        loss: Any = "auto",
        sharpness: float = 6.0,
        optimizer: str = "adam",
        gradient: str = "auto",
        learning_rate: float | None = None,
        steps: int | None = None,
        batch_size: int | None = 32,
        restarts: int = 1,
        window: int | None = 200,
        perturbation: float = 0.1,
        spread: float = 2 * np.pi,
        initial_weights: ArrayLike | None = None,
        backend: Any = "native",
        shots: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.circuit = circuit
        self.preset = preset
        self.encoding = encoding
        self.ansatz = ansatz
        self.layers = layers
        self.reupload = reupload
        self.entangle = entangle
        self.scale = scale
        self.observable = observable
        self.readout = readout
        self.loss = loss
        self.sharpness = sharpness
        self.optimizer = optimizer
        self.gradient = gradient
        self.learning_rate = learning_rate
        self.steps = steps
        self.batch_size = batch_size
        self.restarts = restarts
        self.window = window
        self.perturbation = perturbation
        self.spread = spread
        self.initial_weights = initial_weights
        self.backend = backend
        self.shots = shots
        self.random_state = random_state

    @property
    def ledger(self) -> Ledger:
        """What hardware would have run, for the last fit and every prediction since."""
        check_is_fitted(self)
        return self._meter.ledger

    def _fit(self, X: np.ndarray, y: np.ndarray, classes: int) -> Self:
        seed = int(check_random_state(self.random_state).randint(2**31))
        task = "classification" if classes else "regression"
        settings, network = self._design(Run(task, X.shape[1], classes, len(X), self.shots, seed))
        self._backend, self._meter = open_backend(self.backend), Meter()
        self._backend.spec.check(network.template.num_qubits, self.shots)
        given = self.initial_weights
        with self._meter:
            self._fitted = fit_network(
                network,
                self.scale * X,
                y,
                classes=classes,
                settings=settings,
                backend=self._backend,
                shots=self.shots,
                seed=seed,
                initial_weights=None if given is None else np.ravel(given),
            )
        trained = self._fitted.trained
        self.weights_ = trained.weights
        self.loss_curve_ = trained.curves[trained.best]
        self.n_iter_ = len(self.loss_curve_)
        self.converged_ = not trained.step_limit
        if trained.step_limit and not settings.takes_every_step:
            message = f"the loss had not levelled off after {settings.steps} steps. Raise `steps`."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _design(self, run: Run) -> tuple[Training, Network]:
        """Check the parameters as a study's are checked, and build what they describe."""
        defaults = type(self)().get_params(deep=False)
        given = {
            name: _from_qiskit(value) if name == "observable" else value
            for name, value in self.get_params(deep=False).items()
            if name in _SETTINGS and not (np.isscalar(value) and value == defaults[name])
            if value is not defaults[name]
        }
        if self.preset is not None:
            preset = MODELS.parse(self.preset)
            if not isinstance(preset, Preset) or not run.classes:
                raise InputError(f"{preset.kind!r} is no preset for this estimator.")
            preset = preset.parse(preset.model_dump() | given)
            return preset, preset.once(preset.network, run)
        if "circuit" in given:
            refuse_beside_circuit(given)
        own = {
            name: given.pop(name)
            for name, value in list(given.items())
            if hasattr(value, "qubits") or callable(value)
        }
        model = Variational.parse(given)
        with unmetered():
            return model, model.network(run, own) if own else model.once(model.network, run)

    def _predict(self, X: ArrayLike) -> Prediction:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        with self._meter:
            return self._fitted.predict(self.scale * rows, self._backend, self.shots)


class VariationalClassifier(ClassifierMixin, _VariationalEstimator):
    """A trained circuit whose expectation values are the scores of two or more classes.

    In `circuit`, a Qiskit circuit, the vector `x` holds the features, which are used as given,
    and every other parameter is trained. Without it the circuit is `encoding` and then `layers`
    of `ansatz`, or else a published `preset` such as "data_reuploading". The other parameters
    are the settings of the `variational` kind. Unless given, `layers`, `learning_rate` and
    `steps` are 2, 0.05 and 200, or the preset's. For two classes the default observable is Z on
    qubit 0, and a positive value is the second class.

    After `fit`: `weights_` (the circuit's in natural order, then the read-out's), `loss_curve_`,
    `n_iter_`, `converged_` (false if the steps ran out) and `ledger`.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("the labels hold only one class. Give rows of at least two.")
        return self._fit(rows, codes, len(self.classes_))

    def predict(self, X: ArrayLike) -> np.ndarray:
        codes = self._predict(X).values
        return self.classes_[codes]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        scores = np.asarray(self._predict(X).scores)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return np.asarray(self._predict(X).probabilities)

    def single_shot_proba(self, X: ArrayLike) -> np.ndarray:
        """(rows, classes): the chance of each label when one measurement alone decides it."""
        chances = self._predict(X).single_shot
        if chances is None:
            raise InputError("this observable needs several bases, so no one shot gives a label.")
        return chances


class VariationalRegressor(RegressorMixin, _VariationalEstimator):
    """As `VariationalClassifier`, for a number: by default a trained linear map of every ⟨Z⟩."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, numbers = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        return self._fit(rows, numbers.astype(np.float64), classes=0)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._predict(X).values


def _from_qiskit(observable: Any) -> Any:
    """A `SparsePauliOp` or `Pauli` has qubit 0 on the right; ours have it on the left."""
    if isinstance(observable, list | tuple):
        return [_from_qiskit(each) for each in observable]
    if not hasattr(observable, "num_qubits"):
        return observable
    from qiskit.quantum_info import SparsePauliOp

    terms = SparsePauliOp(observable).simplify(atol=0).to_list()
    if any(coefficient.imag for _, coefficient in terms):
        raise InputError("the observable is not Hermitian. Its coefficients must be real.")
    return {letters[::-1]: coefficient.real for letters, coefficient in terms}
