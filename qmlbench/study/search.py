"""Which settings tuning tries: the default first, then points spread evenly over the space."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass
from math import prod
from typing import Any

from pydantic import BaseModel

from qmlbench.core.budgets import BudgetOverrides
from qmlbench.core.errors import InputError, at
from qmlbench.core.hashing import digest
from qmlbench.core.seeds import derive_rng
from qmlbench.models.base import Model, Run, Space
from qmlbench.study.schema import MAX_TRIALS

Params = dict[str, Any]
NOT_SEARCHABLE = {
    "kind",
    "search",
    "datasets",
    "features",
    "backend",
    *BudgetOverrides.model_fields,
}


@dataclass(frozen=True)
class Trial:
    params: Params
    model: Model  # with `params` applied
    measurement: str | None  # trials with the same one share their stored circuits


@dataclass(frozen=True)
class Search:
    space: Space
    trials: list[Trial]

    def edges(self, winner: Trial) -> list[str]:
        """The numeric settings for which a wider range might have done better."""
        flagged = []
        for name, values in self.space.items():
            if len(values) > 2 and all(type(value) in (int, float) for value in values):
                value = winner.params[name]
                least_possible = value == 0 or (value == 1 and type(value) is int)
                if value == max(values) or (value == min(values) and not least_possible):
                    flagged.append(name)
        return flagged


def search_space(model: Model, run: Run) -> Space:
    """The model's own lists, less the settings that the user fixed, plus the user's lists."""
    own = model.default_space(run)
    free = {k: v for k, v in own.items() if not _is_fixed(model, model.setting_path(k))}
    return {**free, **model.search}


def plan_search(model: Model, space: Space, count: int | str, seed: int) -> Search:
    """At most `count` distinct trials, or all for "grid".

    The settings that change circuits are drawn apart from the others, so that a new list for
    `C` asks for the same circuits as before.
    """
    space = {name: _validated(model, name, values) for name, values in sorted(space.items())}
    size = prod(map(len, space.values()))
    if count == "grid" and size > MAX_TRIALS:
        raise InputError(f"its grid of {size:,} trials passes the limit of {MAX_TRIALS:,}.")
    wanted = min(size, count) if isinstance(count, int) else size

    measured_by = {*model.measured_by, "scaling"} if model.measured_by else set()
    outer_space = {k: v for k, v in space.items() if model.setting_path(k)[0] in measured_by}
    inner_space = {k: v for k, v in space.items() if k not in outer_space}
    settings_wanted = min(wanted, prod(map(len, outer_space.values())))
    outer = list(itertools.islice(_distinct(_points(model, outer_space, seed)), settings_wanted))
    inner = _points(model, inner_space, seed + 1)

    chosen: dict[str, Params] = {}
    for circuits in itertools.islice(itertools.cycle(outer), wanted):
        params = next(p for rest in inner if digest(p := circuits | rest) not in chosen)
        chosen[digest(params)] = params

    def trial(params: Params) -> Trial:
        with at(f"with {json.dumps(params)}"):
            spec = with_params(model, params)
        settings = {k: v for k, v in spec.fingerprint().items() if k in measured_by}
        return Trial(params, spec, digest(model.kind, settings) if measured_by else None)

    return Search(space, [trial(params) for params in chosen.values()])


def with_params(model: Model, params: Params) -> Model:
    settings = model.model_dump(mode="json")
    for name, value in params.items():
        *parents, last = model.setting_path(name)
        holder = _look_up(settings, parents)
        if not isinstance(holder, dict) or (parents or [last])[0] in NOT_SEARCHABLE:
            raise InputError(f"{name!r} is not a setting that can be searched.")
        holder[last] = value
    return model.parse(settings)


def _validated(model: Model, name: str, values: Any) -> list[Any]:
    """`values` as the model reads them, so that "1e-3" is a number, without repeats."""
    with at(f"search.{name}"):
        read = [_setting(with_params(model, {name: value}), name) for value in values]
    return list({digest(value): value for value in read}.values())


def _points(model: Model, space: Space, seed: int) -> Iterator[Params]:
    """The default, then an additive recurrence, which fills any number of dimensions evenly."""
    defaults = {name: _setting(model, name) for name in space}
    yield {k: defaults[k] if defaults[k] in values else values[0] for k, values in space.items()}
    if not space:
        yield from itertools.repeat({})
    ratio = 2.0  # becomes the root of x^(d+1) = x + 1, the golden ratio when d is 1
    for _ in range(60):
        ratio = (1 + ratio) ** (1 / (len(space) + 1))
    starts = derive_rng("search", seed).random(len(space))
    for step in itertools.count():
        yield {
            name: values[int((starts[axis] + step / ratio ** (axis + 1)) % 1 * len(values))]
            for axis, (name, values) in enumerate(space.items())
        }


def _distinct(points: Iterator[Params]) -> Iterator[Params]:
    seen = set()
    for point in points:
        if (key := digest(point)) not in seen:
            seen.add(key)
            yield point


def _setting(model: Model, name: str) -> Any:
    return _look_up(model.model_dump(mode="json"), model.setting_path(name))


def _look_up(settings: Any, path: list[str]) -> Any:
    for key in path:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def _is_fixed(settings: Any, path: list[str]) -> bool:
    for key in path:
        if not (isinstance(settings, BaseModel) and key in settings.model_fields_set):
            return False
        settings = getattr(settings, key)
    return True
