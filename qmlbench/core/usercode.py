"""References to users' own Python: `file.py:name`, or `package.module:name` when installed."""

import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import AfterValidator, PlainSerializer, SerializationInfo

from qmlbench.core.errors import InputError
from qmlbench.core.hashing import file_digest
from qmlbench.core.spec import dump_input, find_input


def load_reference(reference: str) -> Any:
    """The object that a validated `Reference` names."""
    file, name = _file_and_name(reference)
    try:
        if file is None:
            return resolve_name(reference)
        return getattr(_import_file(file, file_digest(file)), name)
    except Exception as error:  # users' code can raise anything
        raise InputError(f"cannot load {reference}: {type(error).__name__}: {error}") from None


@cache
def _import_file(file: Path, content: str) -> Any:
    spec = spec_from_file_location(f"qmlbench_user_{content[:16]}", file)
    assert spec is not None
    module = sys.modules[spec.name] = module_from_spec(spec)
    # Compiled here because cached bytecode misses an edit of the same size within a second.
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module


def _file_and_name(reference: str) -> tuple[Path | None, str]:
    home, _, name = reference.rpartition(":")
    return (Path(home) if home.endswith(".py") else None), name


def _resolve(reference: str) -> str:
    if reference.endswith(".py"):
        raise InputError(f"name the object in the file too, as in {reference}:my_function.")
    file, name = _file_and_name(reference)
    return f"{find_input(file)}:{name}" if file else reference


def _dump(reference: str, info: SerializationInfo) -> str:
    file, name = _file_and_name(reference)
    return f"{dump_input(file, info)}:{name}" if file else reference


Reference = Annotated[str, AfterValidator(_resolve), PlainSerializer(_dump)]
