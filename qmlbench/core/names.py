"""Users' names as parts of paths, and in the terminal."""

import io
import re
import sys

from qmlbench.core.hashing import digest


def path_name(name: str) -> str:
    """The name itself where it is a plain file name; else a readable form that stays distinct."""
    plain = re.sub(r"[^\w .+-]+", "_", name)[:60].strip(" .").lstrip("-")
    return name if name and plain == name else f"{plain}_{digest(name)[:6]}"


def print_any_text() -> None:
    """Escape what the terminal's encoding lacks, as standard error already does."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
