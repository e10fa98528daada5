"""Runs benchmark topics, each in a process of its own, and prints their tables."""

import argparse
import re
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.harness import report

FOLDER = Path(__file__).parent
PAGE = FOLDER.parent / "docs" / "performance.md"
INTRODUCTION = """# Performance

`python -m benchmarks --write [TOPIC ...]` generates this page; it needs the `peers` extra.
Times are the best of several runs in float64, with every side warm, on the same cores and checked
to give the same result. A speed-up is the fastest peer's time divided by ours.

"""


def main() -> None:
    topics = sorted(p.stem for p in FOLDER.glob("[a-z]*.py") if "\ndef measure(" in p.read_text())
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=f"any of {', '.join(topics)}; by default all")
    parser.add_argument("--write", action="store_true", help=f"update these topics in {PAGE.name}")
    arguments = parser.parse_args()
    if unknown := set(arguments.topics) - set(topics):
        parser.error(f"no topic {min(unknown)!r}. Choose from: {', '.join(topics)}.")
    for topic in arguments.topics or topics:
        # A new process, so that one topic's thread pools and caches never slow the next.
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            section = pool.submit(report, topic).result()
        if arguments.write:
            _write(topic, section)


def _write(topic: str, section: str) -> None:
    old = re.split(r"^(?=## )", PAGE.read_text(), flags=re.M)[1:] if PAGE.exists() else []
    sections = {text.split()[1]: text for text in old} | {topic: section}
    body = "\n\n".join(sections[name].strip() for name in sorted(sections))
    PAGE.write_text(f"{INTRODUCTION}{body}\n")


if __name__ == "__main__":
    main()
