from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, NonNegativeFloat, PositiveFloat, PositiveInt

from qmlbench.core.budgets import as_list
from qmlbench.models.base import Model, Run, Workload
from qmlbench.models.classical.targets import on_standard_labels


class Mlp(Model):
    """A multilayer perceptron with ReLU units."""

    layers: Annotated[list[PositiveInt], BeforeValidator(as_list)] = [32]
    """The width of each hidden layer."""
    alpha: NonNegativeFloat = 0.01
    """Strength of the L2 penalty."""
    solver: Literal["lbfgs", "adam"] = "lbfgs"
    """L-BFGS converges far sooner on small training sets."""
    iterations: PositiveInt = 200
    """The most L-BFGS steps, or Adam epochs."""
    learning_rate: PositiveFloat = 0.001
    """Adam's step size."""
    batch_size: PositiveInt = 32
    """Rows in each of Adam's steps."""

    space = {"layers": [[8], [32], [32, 16]], "alpha": [0.0001, 0.01, 0.1, 1, 10]}

    def estimator(self, run: Run) -> Any:
        from sklearn.neural_network import MLPClassifier, MLPRegressor

        network = (MLPClassifier if run.classes else MLPRegressor)(
            hidden_layer_sizes=self.layers,
            alpha=self.alpha,
            solver=self.solver,
            max_iter=self.iterations,
            learning_rate_init=self.learning_rate,
            batch_size=self.batch_size,
            random_state=run.seed,
        )
        return network if run.classes else on_standard_labels(network)

    def workload(self, run: Run, predictions: int) -> Workload:
        return Workload(seconds=self.iterations * (1e-4 + 1e-6 * run.train_size))

    def remarks(self, fitted: Any) -> list[str]:
        network = getattr(fitted, "regressor_", fitted)
        return ["step_limit"] if network.n_iter_ >= self.iterations else []
