"""Errors meant for users. Commands print their message and no traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class UserError(Exception):
    """Something that the user can put right. The message names the place, cause and fix."""


class InputError(UserError, ValueError):
    """A study, file or argument that cannot be used."""


class RunStopped(UserError, RuntimeError):
    """Work cannot go on for a reason outside the model, so it is never scored as a failure."""


class NotMeasured(RunStopped):
    """An offline backend was asked for a measurement that its store lacks."""

    prepaid_usd = 0.0  # the part of that call's quote which is already stored or queued


@contextmanager
def at(place: str) -> Iterator[None]:
    """Prefix any `InputError` raised inside with the place that it concerns."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def suggest(word: object, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists them."""
    by_lower = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(str(word).lower(), by_lower, n=1):
        return f"Did you mean {by_lower[close[0]]!r}?"
    return f"Choose from: {', '.join(by_lower.values())}."
