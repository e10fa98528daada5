"""Scikit-learn estimators on any of the quantum kernels."""

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from qmlbench.core.errors import InputError, at
from qmlbench.core.ledger import Ledger
from qmlbench.models.kernels.fitted import fit_kernel
from qmlbench.models.kernels.kernel import Kernel
from qmlbench.models.kernels.kinds import Alignment
from qmlbench.models.kernels.machine import Learner
from qmlbench.models.kernels.overlap import FidelityKernel
from qmlbench.models.kernels.repair import Repair, repair_gram


class _KernelEstimator(BaseEstimator):
    kernel: Kernel | None
    repair: Repair
    align: Mapping[str, Any] | None

    @property
    def ledger_(self) -> Ledger:
        """What hardware would have run for the last fit, and for every prediction since."""
        return self.kernel_.ledger

    def _fit(self, X: np.ndarray, y: np.ndarray, classes: int, standardise: bool = False) -> Self:
        if not isinstance(self.kernel, Kernel | None):
            raise InputError(
                "`kernel` must be a FidelityKernel, SwapKernel or ProjectedKernel, "
                f"not {self.kernel!r:.60}."
            )
        repair_gram(np.eye(1), self.repair)  # a mistyped name is refused before any circuit runs
        learner = Learner.parse({k: v for k, v in vars(self).items() if k in Learner.model_fields})
        with at("align"):
            align = None if self.align is None else Alignment.parse(self.align)
        kernel = FidelityKernel() if self.kernel is None else clone(self.kernel)
        self._fitted = fit_kernel(
            kernel,
            X,
            y,
            learner,
            classes=classes,
            repair=self.repair,
            align=align,
            standardise=standardise,
        )
        machine = self._fitted.machine
        self.kernel_, self.support_ = kernel, machine.needed
        self.dual_coef_, self.intercept_ = machine.weights.T, machine.bias
        if not machine.converged:
            message = "the SVM stopped at its step limit. Lower `C`, or use a `repair`."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        return self

    def _decide(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, reset=False, dtype=np.float64)
        return self._fitted.machine.decide(self._fitted.entries(rows))


class KernelClassifier(ClassifierMixin, _KernelEstimator):
    """An SVM (one against one) or kernel ridge (one against the rest) on a quantum kernel.

    kernel: by default `FidelityKernel()`. Fitting works on a copy, `kernel_`.
    method: "svm", with the penalty `C`, or "ridge", with a = (K + alpha I)⁻¹y.
    repair: "clip", "flip", "shift" or "none", for a sampled matrix with negative eigenvalues.
    align: training settings, such as {"steps": 50}, to fit the encoding's weights first.

    A prediction measures the training rows `support_`, weighted by `dual_coef_`.
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        method: str = "svm",
        C: float = 1.0,
        alpha: float = 1.0,
        repair: Repair = "clip",
        align: Mapping[str, Any] | None = None,
    ) -> None:
        self.kernel = kernel
        self.method = method
        self.C = C
        self.alpha = alpha
        self.repair = repair
        self.align = align

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64, copy=True)
        check_classification_targets(labels)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("the labels hold one class only. A classifier needs two or more.")
        return self._fit(rows, codes, len(self.classes_))

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """(rows,), positive for the second of two classes; with more, (rows, classes)."""
        return self._decide(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        scores = self._decide(X)
        return self.classes_[scores.argmax(axis=1) if scores.ndim == 2 else (scores > 0) * 1]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.poor_score = True  # it depends on the encoding and on the scale
        return tags


class KernelRegressor(RegressorMixin, _KernelEstimator):
    """Kernel ridge or support vector regression on a quantum kernel.

    epsilon: the size of error that the method "svm" ignores.
    normalize_y: fit to labels of zero mean and unit variance. Ridge has no intercept otherwise.

    See `KernelClassifier` for the other arguments.
    """

    def __init__(
        self,
        kernel: Kernel | None = None,
        *,
        method: str = "ridge",
        alpha: float = 1.0,
        C: float = 1.0,
        epsilon: float = 0.1,
        normalize_y: bool = False,
        repair: Repair = "clip",
        align: Mapping[str, Any] | None = None,
    ) -> None:
        self.kernel = kernel
        self.method = method
        self.alpha = alpha
        self.C = C
        self.epsilon = epsilon
        self.normalize_y = normalize_y
        self.repair = repair
        self.align = align

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64, copy=True, y_numeric=True)
        return self._fit(rows, labels.astype(float), 0, self.normalize_y)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._decide(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # it depends on the encoding and on the scale
        return tags
