"""The study file's schema. Entries are parsed on demand, so a job imports only its own model."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from qmlbench.analysis.prices import Pricing
from qmlbench.analysis.targets import PARITY_MARGIN
from qmlbench.backends import BACKENDS, BackendSpec
from qmlbench.backends.braket_aws.spec import BraketAws
from qmlbench.core.budgets import Replicates, ShotCounts, TrainSizes, as_list
from qmlbench.core.errors import InputError, at, suggest
from qmlbench.core.spec import Origin, Spec, reading
from qmlbench.datasets import DATASETS, Dataset
from qmlbench.models import MODELS
from qmlbench.models.base import Model, QuantumModel
from qmlbench.study.reading import read_study_file

MAX_TRIALS = 10_000

Entries = Annotated[dict[str, Any], Field(min_length=1)]
Targets = Annotated[
    list[Annotated[float, Field(ge=0, lt=1)]],
    Field(min_length=1, max_length=20),
    BeforeValidator(as_list),
]


class Settings(Spec, coerce_numbers_to_str=True):
    name: Annotated[str, Field(min_length=1)] = "study"
    """Names the report's folder. By default, the study file's name."""
    seed: Annotated[int, Field(ge=0)] = 0
    """Every random choice derives from it."""
    replicates: Replicates = 5
    """How often the training and validation rows are drawn."""
    train_sizes: TrainSizes = [16, 32, 64, 128]
    """Training rows. Sizes that a table cannot supply become the most that it can."""
    shots: ShotCounts = [None, 128, 1024]
    """Shots a circuit, or `exact`, which backends that only sample leave out."""
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] | Literal["grid"] = 12
    """Tuning trials for every model at every budget, or `grid` for every combination."""
    folds: Annotated[int, Field(ge=2, le=100)] = 3
    """Cross-validation folds inside the training rows."""
    match_on: Literal["thresholded", "single_shot"] = "thresholded"
    """The classification error that is tuned and matched, for models that have both."""
    targets: Targets | Literal["auto"] = "auto"
    """The errors at which costs are compared, as 0.05 for 5%. The first is the headline."""
    parity_margin: Annotated[float, Field(ge=0, lt=1)] | Literal["auto"] = PARITY_MARGIN
    """Parity's margin over the best classical error, or `auto` for what the rows can resolve."""
    predictions: Annotated[int, Field(ge=0, le=10**15)] = 1000
    """A in C(A) = C_train + A · C_predict."""
    pricing: Pricing = Pricing()
    """The device and prices that costs are projected on."""
    backends: dict[str, Any] = {}
    """Backends by name, beside `native`, `aer` and `braket_local`."""
    datasets: Entries
    """Datasets by name. A list of `features` makes one dataset for each."""
    models: Entries
    """Models by name."""


class Study:
    """A study's settings, and its entries parsed. Errors name the entry that they concern."""

    def __init__(self, given: Mapping[str, Any], path: Path) -> None:
        unset = {
            key for key in Settings.model_fields if given.get(key) is None
        }  # as in `backends:`
        settings = Settings.parse({key: value for key, value in given.items() if key not in unset})
        if "name" not in settings.model_fields_set:
            settings = settings.model_copy(update={"name": path.stem})
        self.settings = settings
        self.origin = Origin(path.absolute().parent, settings.name)

    @cached_property
    def datasets(self) -> dict[str, Dataset]:
        return {name: self.dataset(name) for name in self._dataset_entries}

    @property
    def dataset_names(self) -> list[str]:
        return list(self._dataset_entries)

    @cached_property
    def models(self) -> dict[str, Model]:
        return {name: self.model(name) for name in self.settings.models}

    @cached_property
    def backends(self) -> dict[str, BackendSpec]:
        """The declared backends, and those that models use without declaring them."""
        declared = {name: self._declared_backend(name) for name in self.settings.backends}
        used = (self.backend_of(name, model) for name, model in self.models.items())
        return declared | dict(found for found in used if found)

    @property
    def paid_backends(self) -> dict[str, BraketAws]:
        return {name: b for name, b in self.backends.items() if isinstance(b, BraketAws)}

    def dataset(self, name: str) -> Dataset:
        key, entry = self._dataset_entries[name]
        with self._entry("datasets", key):
            return DATASETS.parse(entry)

    def dataset_key(self, name: str) -> str:
        """The key under `datasets` that made this dataset."""
        return self._dataset_entries[name][0]

    def model(self, name: str) -> Model:
        with self._entry("models", name):
            return MODELS.parse(self.settings.models[name] or name)

    def backend_of(self, name: str, model: Model) -> tuple[str, BackendSpec] | None:
        """The name and settings of a model's backend. One written inline takes the model's name."""
        if not isinstance(model, QuantumModel):
            return None
        if isinstance(model.backend, str) and model.backend in self.settings.backends:
            return model.backend, self._declared_backend(model.backend)
        with self._entry("models", f"{name}.backend"):
            if not isinstance(model.backend, str):
                if name in self.settings.backends:
                    raise InputError(f"{name!r} names another backend too. Rename one of them.")
                return name, self._named(BACKENDS.parse(model.backend), name)
            if (kind := model.backend.strip().lower()) not in BACKENDS.homes:
                known = [*self.settings.backends, *BACKENDS.homes]
                raise InputError(f"unknown backend {kind!r}. {suggest(kind, known)}")
            return kind, BACKENDS.parse(kind)

    def datasets_of(self, name: str) -> list[str]:
        """The datasets that a model runs on."""
        if (wanted := self.models[name].datasets) is None:
            return self.dataset_names
        if not wanted:
            raise InputError(f"models.{name}.datasets: it is empty. Name one, or remove the model.")
        keys = {dataset: key for dataset, (key, _) in self._dataset_entries.items()}
        for unknown in set(wanted) - {*keys, *keys.values()}:
            raise InputError(
                f"models.{name}.datasets: there is no dataset {unknown!r}. {suggest(unknown, keys)}"
            )
        return [dataset for dataset, key in keys.items() if dataset in wanted or key in wanted]

    def resolved(self) -> dict[str, Any]:
        """The whole study as JSON, with every default filled in."""
        groups: dict[str, Mapping[str, Spec]] = {
            "backends": self.backends,
            "datasets": self.datasets,
            "models": self.models,
        }
        return self.settings.model_dump(mode="json") | {
            group: {name: spec.model_dump(mode="json") for name, spec in specs.items()}
            for group, specs in groups.items()
        }

    @cached_property
    def _dataset_entries(self) -> dict[str, tuple[str, Any]]:
        entries: dict[str, tuple[str, Any]] = {}
        for key, entry in self.settings.datasets.items():
            for name, member in _family(key, entry or key):
                if entries.setdefault(name, (key, member))[0] != key:
                    raise InputError(
                        f"datasets.{key}: two datasets are called {name!r}. Rename one."
                    )
        return entries

    def _declared_backend(self, name: str) -> BackendSpec:
        with self._entry("backends", name):
            return self._named(BACKENDS.parse(self.settings.backends[name]), name)

    def _named(self, backend: BackendSpec, name: str) -> BackendSpec:
        """A paid backend counts its spending under its name, and under any that is now unused."""
        if not backend.paid:
            return backend
        models = self.settings.models.items()
        inline = [
            k for k, m in models if isinstance(m, dict) and isinstance(m.get("backend"), dict)
        ]
        others = [key for key in (*self.settings.backends, *inline) if key != name]
        return backend.model_copy(update={"name": name, "others": others})

    @contextmanager
    def _entry(self, group: str, name: str) -> Iterator[None]:
        with reading(self.origin), at(f"{group}.{name}"):
            yield


def load_study(path: Path | str) -> Study:
    given = read_study_file(Path(path))
    with at(str(path)):
        return Study(given, Path(path))


def _family(key: str, entry: Any) -> list[tuple[str, Any]]:
    for field, widths in entry.items() if isinstance(entry, dict) else ():
        if field.lower() == "features" and isinstance(widths, list) and widths:
            return [(f"{key}_{width}", {**entry, field: width}) for width in widths]
    return [(key, entry)]
