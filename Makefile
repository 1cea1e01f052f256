PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
BENCHMARKS ?= sweep demo frontier dynamic series ingest predict interfaces

.PHONY: demo test lint stress bench docs

demo: .venv/installed
	$(BIN)/labelwh demo --quick

test: .venv/installed-dev
	$(BIN)/pytest --quiet --numprocesses 2

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

stress: .venv/installed-dev
	$(BIN)/pytest --quiet -m stress

bench: .venv/installed-dev
	$(INSTALL) --constraint constraints.txt comprisk
	for name in $(BENCHMARKS); do $(BIN)/python -m benchmarks.$$name || exit; done

docs: .venv/installed-dev
	$(BIN)/python docs/schema.py > docs/schema.md

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --constraint constraints.txt --editable .
	touch $@

# The tests also open a warehouse with the oldest DuckDB that users may bring.
.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --constraint constraints.txt --editable '.[dev]'
	$(INSTALL) --no-deps --upgrade --target .venv/duckdb-1.4 'duckdb==1.4.*'
	touch $@ .venv/installed
