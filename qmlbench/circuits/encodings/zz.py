"""The ZZ feature map of Havlíček et al. 2019."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from qmlbench.circuits.encodings.iqp import IQP

if TYPE_CHECKING:
    from qiskit.circuit import ParameterExpression


class ZZ(IQP):
    """[exp(−i (Σ xᵢZᵢ + Σ (π − xᵢ)(π − xⱼ) ZᵢZⱼ)) H]^r, the state of Qiskit's `zz_feature_map`."""

    scales = (0.003, 0.01, 0.03, 0.1, 0.2, 0.5, 1)  # each pair multiplies a feature by about 2π

    kind: str = "zz"

    def field(self, x: ParameterExpression) -> ParameterExpression:
        return 2 * x

    def coupling(self, x: ParameterExpression, y: ParameterExpression) -> ParameterExpression:
        return 2 * (np.pi - x) * (np.pi - y)
