"""A study file as plain data, read within limits that keep a strange file from hanging the run."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml

from qmlbench.core.errors import InputError

MAX_BYTES = 1_000_000
MAX_DEPTH = 20
MAX_VALUES = 200_000  # once aliases are expanded

_LEADING_ZERO = re.compile(r"0\d+")
_EXPONENT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")


class _Loader(yaml.SafeLoader):
    """Keys and dates stay text, so that a model may be called `no`, `1` or `2027-01-01`.

    Numbers are read as people mean them: YAML 1.1 takes 1e-3 for text, and 010 for eight.
    """

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise _wrong(f"nested deeper than the limit of {MAX_DEPTH}", self.get_mark())
        node = super().compose_node(parent, index)
        self.depth -= 1
        if isinstance(node, yaml.MappingNode):
            _keys_as_text(node)
        elif isinstance(node, yaml.SequenceNode):
            _check_commas(node)
        elif node and (node.tag.endswith(":timestamp") or _LEADING_ZERO.fullmatch(node.value)):
            node.tag = self.DEFAULT_SCALAR_TAG
        return node


_Loader.add_implicit_resolver("tag:yaml.org,2002:float", _EXPONENT, list("-+.0123456789"))


def read_study_file(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise InputError(f"there is no study file {path}. `qmlbench init` writes one.")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than a study file may be ({MAX_BYTES:,} bytes).")
    try:
        loader = _Loader(path.read_bytes())
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path} holds no study: it needs the keys `datasets` and `models`.")
        _check_expansion(root)
        return loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{path}, line {line}: {error.problem}.{hint}") from None
    except yaml.reader.ReaderError as error:
        raise InputError(f"{path}, byte {error.position}: not text. Save it as UTF-8.") from None


def overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """`base` with `changes` merged in, mapping by mapping."""
    merged = dict(base)
    for key, value in changes.items():
        both_mappings = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlay(base[key], value) if both_mappings else value
    return merged


def _keys_as_text(mapping: yaml.MappingNode) -> None:
    seen = set()
    for key, _ in mapping.value:
        if not isinstance(key, yaml.ScalarNode):
            raise _wrong("a key must be plain text", key.start_mark)
        if key.value in seen:
            raise _wrong(f"the key {key.value!r} is given twice; remove one", key.start_mark)
        seen.add(key.value)
        if not key.tag.endswith(":merge"):
            key.tag = _Loader.DEFAULT_SCALAR_TAG


def _check_commas(sequence: yaml.SequenceNode) -> None:
    """Refuse [1,024] and [0,05], each of which would be read as two numbers."""
    for first, second in pairwise(sequence.value):
        joined = second.start_mark.index == first.end_mark.index + 1
        numbers = first.tag.endswith(":int") and isinstance(second.value, str) and not second.style
        if joined and numbers and _LEADING_ZERO.fullmatch(second.value):
            problem = f"{first.value},{second.value} reads as two numbers; write 1024 or 0.05"
            raise _wrong(f"{problem}, with no comma", second.start_mark)


def _check_expansion(root: yaml.Node) -> None:
    pending, seen = [(root, 1)], 0
    while pending:
        node, depth = pending.pop()
        seen += 1
        if seen + len(pending) > MAX_VALUES or depth > MAX_DEPTH:
            problem = (
                f"aliases expand past the limit of {MAX_VALUES:,} values or {MAX_DEPTH} levels"
            )
            raise _wrong(problem, node.start_mark)
        if isinstance(node, yaml.MappingNode):
            pending += [(value, depth + 1) for _, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            pending += [(value, depth + 1) for value in node.value]


def _wrong(problem: str, mark: Any) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=mark)
