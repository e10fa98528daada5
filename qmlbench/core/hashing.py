"""Content hashes: SHA-256 of readable JSON, the same in every process and release."""

import hashlib
import json
from pathlib import Path


def digest(*parts: object) -> str:
    """Hex digest of JSON-serialisable parts. The order of a mapping's keys does not matter."""
    text = json.dumps(parts, sort_keys=True, separators=(",", ":"))
    return hashlib.sha256(text.encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
