PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run test lint benchmarks docs

run: .venv/.installed
	$(BIN)/snakemake --cores $(CORES)

test: .venv/.installed-dev
	$(BIN)/pytest -n auto --dist loadgroup

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/lint-imports

# Measures everything again, and rewrites the table in docs/performance.md.
benchmarks: .venv/.installed-peers
	$(BIN)/python -m benchmarks --write

docs: .venv/.installed
	$(BIN)/qmlbench schema --markdown > docs/reference.md

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/.installed-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[slurm,$*]"
	touch $@ .venv/.installed
