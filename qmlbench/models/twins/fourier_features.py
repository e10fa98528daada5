"""Random Fourier features from an encoding's own spectrum."""

from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat

from qmlbench.circuits.encodings import EncodingField, build_encoding
from qmlbench.core.ledger import unmetered
from qmlbench.core.seeds import derive_rng
from qmlbench.models.base import Model, Run, Scaling, Space, Workload
from qmlbench.models.kernels.base import PENALTIES, scale_space


class FourierFeatures(Model):
    """Ridge on cos(n·a(x)) and sin(n·a(x)), where a(x) holds the angles of the encoding's gates.

    A rotation by a adds the frequencies −1, 0 and 1, so every quantum model on the encoding is a
    sum of such waves, and L uploads of a feature give −L…L. Each n is drawn with chances ¼, ½, ¼,
    which for the angle encoding gives its fidelity kernel on average. No state is simulated.
    """

    encoding: EncodingField = Field("zz", validate_default=True)
    """The encoding whose frequencies are drawn."""
    scale: PositiveFloat = 1.0
    """Multiplies the features before they become angles."""
    frequencies: int = Field(256, ge=1, le=10**5)
    """How many are drawn. Each gives a sine and a cosine."""
    alpha: PositiveFloat = 1.0
    """Ridge's penalty."""
    scaling: Scaling = "angles"
    """Fitted on the training rows: unit variance, ±π/2 (`angles`), ±1 (`unit`) or `none`."""

    def default_space(self, run: Run) -> Space:
        return {"alpha": PENALTIES["alpha"], **scale_space(self.encoding, run)}

    def workload(self, run: Run, predictions: int) -> Workload:
        build_encoding(self.encoding.with_facts(run.facts), run.features)
        return Workload(seconds=0.004 + 1e-7 * run.train_size * self.frequencies)

    def estimator(self, run: Run) -> Any:
        with unmetered():
            from sklearn.linear_model import Ridge, RidgeClassifier
            from sklearn.pipeline import make_pipeline
            from sklearn.preprocessing import FunctionTransformer

        encoding = build_encoding(self.encoding.with_facts(run.facts), run.features)
        shape = encoding.template.num_slots, self.frequencies
        spectrum = derive_rng(run.seed, "frequencies").choice([-1.0, 0.0, 0.0, 1.0], shape)

        def waves(X: np.ndarray) -> np.ndarray:
            phases = encoding.angles(self.scale * X) @ spectrum
            return np.hstack([np.cos(phases), np.sin(phases)]) / np.sqrt(self.frequencies)

        ridge = RidgeClassifier if run.classes else Ridge
        return make_pipeline(FunctionTransformer(waves), ridge(self.alpha))
