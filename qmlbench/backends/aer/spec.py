"""Settings of Qiskit Aer."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, InstanceOf, model_validator
from pydantic.json_schema import SkipJsonSchema

from qmlbench.backends.device import Device
from qmlbench.backends.spec import SimulatorSpec
from qmlbench.core.errors import InputError, suggest
from qmlbench.core.usercode import Reference

_STATE_METHODS = ("statevector", "automatic", "matrix_product_state", "tensor_network")
_OURS = {
    "shots": "Set the study's `shots`",
    "seed_simulator": "Set the study's `seed`",
    "executor": "Use `--cores`",
}


def _not_text(given: Any) -> Any:
    if isinstance(given, str) or not hasattr(given, "noise_instructions"):
        raise ValueError("this must be `file.py:name`, or in Python an Aer NoiseModel.")
    return given


_LiveNoiseModel = SkipJsonSchema[Annotated[InstanceOf[object], AfterValidator(_not_text)]]


class Aer(SimulatorSpec):
    """Qiskit Aer, with any of its own options."""

    gate_seconds = 1e-6

    kind: Literal["aer"] = "aer"
    options: dict[str, Any] = {}
    """Options of `AerSimulator`, such as `method`, `precision` or `device`."""
    noise_model: Reference | _LiveNoiseModel | None = None
    """An Aer `NoiseModel`, or a function that returns one, as `file.py:name`. Replaces `noise`."""

    @property
    def noisy(self) -> bool:
        return super().noisy or self.noise_model is not None

    @property
    def method(self) -> str:
        given = self.options.get("method", "automatic")
        exact = "density_matrix" if self.noisy else "statevector"
        return exact if given == "automatic" else given

    @model_validator(mode="before")
    @classmethod
    def _read_options(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or not isinstance(given.get("options"), Mapping):
            return given
        options = dict(given["options"])
        implied = {"noise_model": options.pop("noise_model")} if "noise_model" in options else {}
        if options.get("method", "automatic") not in _STATE_METHODS and not given.get("noise"):
            implied["execution"] = "literal"  # there are no states to take shortcuts with
        return {**given, **implied, "options": options}

    @model_validator(mode="after")
    def _refuse_unusable_options(self) -> Self:
        if self.noise and self.noise_model is not None:
            raise InputError("give either `noise` or `noise_model`, not both.")
        if self.noisy and self.method != "density_matrix":
            raise InputError(f"noise needs the method density_matrix, not {self.method!r}.")
        if self.options:
            from qiskit_aer import AerError, AerSimulator

            known = list(AerSimulator().options)
            for key in self.options:
                if key in _OURS:
                    raise InputError(f"qmlbench manages Aer's `{key}`. {_OURS[key]} instead.")
                if key not in known:
                    raise InputError(f"Aer has no option {key!r}. {suggest(key, known)}")
            try:
                AerSimulator(**self.options)
            except AerError as error:
                raise InputError(f"Aer refuses these options: {error.message}") from None
        return self

    def open(self) -> Device:
        from qmlbench.backends.aer.device import AerDevice

        return AerDevice(self)
