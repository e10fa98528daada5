"""The JSON schema for editors and the reference page, both made from the settings classes."""

import inspect
import json
from collections.abc import Iterator
from typing import Any

from pydantic.json_schema import models_json_schema

from qmlbench.analysis.prices import Pricing
from qmlbench.backends import BACKENDS, BackendSpec
from qmlbench.circuits.encodings import ENCODINGS
from qmlbench.core.spec import Registry, Spec
from qmlbench.datasets import DATASETS, Dataset
from qmlbench.models import MODELS
from qmlbench.models.base import QuantumModel
from qmlbench.models.training.settings import Training
from qmlbench.study.schema import Settings

GROUPS: dict[str, Registry[Any]] = {"datasets": DATASETS, "models": MODELS, "backends": BACKENDS}


def json_schema() -> dict[str, Any]:
    kinds = {group: {k: found[k] for k in found.homes} for group, found in GROUPS.items()}
    specs: list[type[Spec]] = [
        Settings,
        *(spec for group in kinds.values() for spec in group.values()),
    ]
    references, shared = models_json_schema([(spec, "validation") for spec in specs])
    schema = shared["$defs"].pop("Settings")
    for name in {references[spec, "validation"]["$ref"] for spec in kinds["datasets"].values()}:
        fields = shared["$defs"][name.rpartition("/")[2]]["properties"]
        width = fields["features"]  # the study turns a list of them into a dataset each
        fields["features"] = {"anyOf": [width, {"type": "array", "items": width}]}
    for group, by_kind in kinds.items():
        cases = [
            {
                "if": {"properties": {"kind": {"const": kind}}},
                "then": references[spec, "validation"],
            }
            for kind, spec in by_kind.items()
        ]
        entry = {"properties": {"kind": {"enum": list(by_kind)}}, "allOf": cases}
        schema["properties"][group]["additionalProperties"] = entry
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | _with_lone_values(schema | shared)


def _with_lone_values(node: Any) -> Any:
    """A study may write a list of one value as that value."""
    if isinstance(node, list):
        return [_with_lone_values(member) for member in node]
    if not isinstance(node, dict):
        return node
    node = {key: _with_lone_values(value) for key, value in node.items()}
    if node.get("type") != "array" or "items" not in node:
        return node
    return {"description": node.get("description", ""), "anyOf": [node, node["items"]]}


def reference_page() -> str:
    lines = ["# Reference", "", "Every setting, as `qmlbench schema --markdown` prints it.", ""]
    lines += _section("## The study", Settings)
    lines += _section("## `pricing`", Pricing)
    sections: list[tuple[str, Registry[Any], list[type[Spec]]]] = [
        ("Datasets", DATASETS, [Dataset]),
        ("Models", MODELS, [QuantumModel, Training]),
        ("Encodings", ENCODINGS, []),
        ("Backends", BACKENDS, [BackendSpec]),
    ]
    for title, registry, bases in sections:
        lines += [f"## {title}", ""]
        for base in bases:
            heading = "Models that train by gradient" if base is Training else "Every kind"
            lines += ["### " + heading, "", *_table(base, [])]
        for kind in registry.homes:
            lines += _section(f"### `{kind}`", registry[kind], bases)
    return "\n".join(lines)


def _section(heading: str, spec: type[Spec], bases: Any = ()) -> list[str]:
    summary = inspect.cleandoc(spec.__doc__ or "").split("\n\n")[0].replace("\n", " ")
    return [heading, "", *([summary, ""] if summary else []), *_table(spec, bases)]


def _table(spec: type[Spec], bases: Any) -> Iterator[str]:
    """The settings of `spec`, less those that it has unchanged from one of `bases`."""
    rows = []
    for name, field in spec.model_fields.items():
        inherited = [base.model_fields[name].default for base in bases if name in base.model_fields]
        if name != "kind" and field.default not in inherited and field.description:
            meaning = field.description.replace("\n", " ").replace("|", "\\|")
            tried = getattr(spec, "space", {}).get(name)
            meaning += f" Tuned over `{json.dumps(list(tried))}`." if tried else ""
            rows.append(f"| `{field.alias or name}` | {_default(field)} | {meaning} |")
    if rows:
        yield from ["| Setting | Default | Meaning |", "|---|---|---|", *rows, ""]


def _default(field: Any) -> str:
    if field.is_required():
        return "required"
    if field.default_factory or isinstance(field.default, Spec) or field.default in (None, {}, []):
        return ""
    return f"`{json.dumps(field.default, default=str)}`".replace("null", "exact").replace('"', "")
