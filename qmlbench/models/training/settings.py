"""How a model is trained, and the most that training can cost."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from qmlbench.core.errors import InputError
from qmlbench.core.ledger import Ledger
from qmlbench.core.spec import Spec

Steps = Annotated[int, Field(ge=0, le=10**7)]
Rate = Annotated[float, Field(gt=0)]
BatchSize = Annotated[int, Field(ge=1)] | None


class Training(Spec):
    optimizer: Literal["adam", "spsa", "lbfgs"] = "adam"
    """`adam`, `spsa` (two losses a step, falling gains) or `lbfgs` (all rows at every step)."""
    gradient: Literal["auto", "shift", "spsa"] = "auto"
    """`auto` is the adjoint method where the backend has it and parameter `shift` elsewhere."""
    learning_rate: Rate = 0.05
    """Adam's rate, or SPSA's first gain."""
    steps: Steps = 200
    """The most gradient evaluations in one restart."""
    batch_size: BatchSize = 32
    """Training rows drawn for each step; null takes them all."""
    restarts: Annotated[int, Field(ge=1, le=1000)] = 1
    """Random starts. The one whose training loss ends lowest is kept."""
    window: Annotated[int, Field(ge=2)] | None = 200
    """Stop once the mean loss of two successive windows of this many steps agrees; null never."""
    perturbation: Rate = 0.1
    """How far SPSA first moves each weight to estimate a gradient."""

    @model_validator(mode="after")
    def _refuse_random_directions_for_lbfgs(self) -> Self:
        if self.optimizer == "lbfgs" and self.gradient == "spsa":
            raise InputError("`lbfgs` needs true gradients. Use `gradient: auto`, or `adam`.")
        return self

    @property
    def perturbs(self) -> bool:
        """Whether gradients come from two perturbed losses."""
        return "spsa" in (self.optimizer, self.gradient)

    @property
    def takes_every_step(self) -> bool:
        return self.optimizer != "lbfgs" and (self.window is None or self.steps <= 2 * self.window)

    def batch_rows(self, rows: int) -> int:
        """How many of `rows` training rows one step sees."""
        return rows if self.optimizer == "lbfgs" else min(self.batch_size or rows, rows)

    def bound(self, loss: Ledger, gradient: Ledger) -> Ledger:
        """The most a fit can cost, given one loss on a batch and what its gradient adds."""
        return (loss * 2 if self.perturbs else loss + gradient) * (self.steps * self.restarts)
