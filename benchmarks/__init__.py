"""Speed and memory against well-driven peers. Run `python -m benchmarks [topic ...]`."""
