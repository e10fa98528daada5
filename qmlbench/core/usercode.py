"""References to users' own Python: `file.py:name`, or `package.module:name` when installed."""

import sys
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from modulefinder import ModuleFinder
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any

from pydantic import AfterValidator, PlainSerializer, SerializationInfo

from qmlbench.core.errors import InputError
from qmlbench.core.hashing import digest, file_digest
from qmlbench.core.spec import find_input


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
    sys.path.append(str(file.parent))  # so that it can import the files beside it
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
    if file is None:
        return reference
    file = find_input(file)
    for neighbour in _neighbours_imported(file, file_digest(file)):
        find_input(neighbour)
    return f"{file}:{name}"


@cache
def _neighbours_imported(file: Path, content: str) -> list[Path]:
    """The files in its folder that `file` imports, directly or not."""
    finder = ModuleFinder([str(file.parent)])
    try:
        finder.run_script(str(file))
    except SyntaxError as error:
        raise InputError(f"{error.filename}, line {error.lineno}: {error.msg}.") from None
    except AttributeError:  # which is how the finder meets a folder that is no package
        raise InputError(f"{file} imports a folder that lacks an __init__.py. Add one.") from None
    found = (getattr(module, "__file__", None) for module in finder.modules.values())
    return sorted({Path(name) for name in found if name} - {file})


def _dump(reference: str, info: SerializationInfo) -> str:
    file, name = _file_and_name(reference)
    if file is None or info.context != "fingerprint":
        return reference
    files = [file, *_neighbours_imported(file, file_digest(file))]
    return f"{digest([*map(file_digest, files)])}:{name}"


Reference = Annotated[str, AfterValidator(_resolve), PlainSerializer(_dump)]
