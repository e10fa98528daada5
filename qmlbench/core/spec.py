"""Settings as users write them: strict pydantic models, chosen by `kind` from lazy registries."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Generic, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PlainSerializer,
    SerializationInfo,
    ValidationError,
    model_validator,
)

from qmlbench.core.errors import InputError, suggest
from qmlbench.core.hashing import file_digest


@dataclass(frozen=True)
class Origin:
    """Where settings come from. `files` collects every input file that they name."""

    folder: Path = Path()
    study: str = "python"
    files: set[Path] = field(default_factory=set)


_origin: ContextVar[Origin | None] = ContextVar("origin", default=None)


def current_origin() -> Origin:
    return _origin.get() or Origin()


@contextmanager
def reading(origin: Origin) -> Iterator[None]:
    """Resolve the relative paths of all settings parsed inside against the origin's folder."""
    token = _origin.set(origin)
    try:
        yield
    finally:
        _origin.reset(token)


def find_input(path: Path) -> Path:
    origin = current_origin()
    found = (origin.folder / path.expanduser()).resolve()
    if not found.is_file():
        raise InputError(f"there is no file {found}. Paths are relative to the study file.")
    origin.files.add(found)
    return found


def _dump_input(path: Path, info: SerializationInfo) -> str:
    return file_digest(path) if info.context == "fingerprint" else str(path)


InputFile = Annotated[Path, AfterValidator(find_input), PlainSerializer(_dump_input)]
"""A path that must exist. In a fingerprint it stands for the file's content."""


class Spec(BaseModel):
    """Frozen settings that refuse unknown keys. A field's docstring is its reference entry."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        defer_build=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, given: Any) -> Any:
        """Accept a key in any letter case, and refuse one that is unknown or given twice."""
        fields = {info.alias or name for name, info in cls.model_fields.items()}
        if not isinstance(given, Mapping) or given.keys() <= fields:
            return given
        by_lower, matched = {field.lower(): field for field in fields}, {}
        for key, value in given.items():
            name = key if key in fields else by_lower.get(str(key).strip().lower(), key)
            if name not in fields and cls.model_config["extra"] == "forbid":
                raise InputError(f"unknown key {key!r}. {suggest(key, sorted(fields))}")
            if name in matched:
                raise InputError(f"the key {name!r} is given twice. Remove one.")
            matched[name] = value
        return matched

    @classmethod
    def parse(cls, given: Any) -> Self:
        """Validate, or raise an `InputError` that names the first wrong key."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            raise InputError(_explain(error, given)) from None

    def fingerprint(self, exclude: set[str] | None = None) -> dict[str, Any]:
        """JSON that changes whenever a value, or the content of a named file, does."""
        return self.model_dump(mode="json", context="fingerprint", exclude=exclude)


def _explain(error: ValidationError, given: Any) -> str:
    problem = max(error.errors(), key=lambda problem: problem["type"] == "value_error")
    keys = []
    for key in problem["loc"]:  # pydantic mixes the names of union members into the path
        if (isinstance(given, Mapping) and key in given) or (
            isinstance(given, list) and type(key) is int
        ):
            given = given[key]  # type: ignore[index]
            keys.append(str(key))
    if problem["type"] == "missing":
        cause = f"the key {problem['loc'][-1]!r} is missing."
    elif problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    else:
        cause = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.60}."
    return f"{'.'.join(keys)}: {cause}" if keys else cause


S = TypeVar("S", bound=Spec)


class Registry(Generic[S]):
    """Maps each `kind` to the "module:Class" of its settings, imported only when named."""

    def __init__(self, noun: str, homes: Mapping[str, str]) -> None:
        self.noun = noun
        self.homes = dict(homes)

    def __getitem__(self, kind: object) -> type[S]:
        if not isinstance(kind, str) or kind not in self.homes:
            raise InputError(f"unknown {self.noun} kind {kind!r}. {suggest(kind, self.homes)}")
        return resolve_name(self.homes[kind])

    def parse(self, given: Any) -> S:
        """Settings from a kind's name, or from a mapping with a `kind`."""
        if isinstance(given, Spec):
            return self[getattr(given, "kind", None)].parse(given)
        if isinstance(given, str):
            given = {"kind": given}
        if isinstance(given, Mapping):
            given = {"kind" if str(k).lower() == "kind" else k: v for k, v in given.items()}
        if not isinstance(given, Mapping) or "kind" not in given:
            raise InputError(f"this {self.noun} needs a `kind`, one of: {', '.join(self.homes)}.")
        kind = str(given["kind"]).strip().lower()
        return self[kind].parse({**given, "kind": kind})
