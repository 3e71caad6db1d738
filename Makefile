PYTHON ?= python3
PYTHONS ?= $(PYTHON)
BIN := .venv/bin
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
# Where the benchmark finds traffic.tsv and the other measuring files. Without them it writes its own phrases.
DATA ?= ../shared/data

.PHONY: serve platform setup setup-train test test-platform test-install lint stubs bench soak

serve: setup
	$(BIN)/placewise serve

platform: .venv/.platform
	$(BIN)/python -m deploy.local

setup: .venv/.serve
setup-train: .venv/.train

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Placewise needs Python 3.11 or later: set PYTHON")'
	$(PYTHON) -m venv .venv

.venv/.serve: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.platform: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[platform]'
	touch $@ .venv/.serve

.venv/.train: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet torch==2.13.0 --editable '.[platform,train,dev]'
	touch $@ .venv/.serve .venv/.platform

test: lint
	$(PYTEST)

test-platform: setup-train
	TEST_PLATFORM=1 $(PYTEST) tests/contract tests/platform tests/deploy

test-install: setup-train
	TEST_PYTHONS="$(PYTHONS)" $(BIN)/pytest tests/install

lint: setup-train
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/stubs.py --check

stubs: setup-train
	$(BIN)/python scripts/stubs.py

bench: setup-train
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m benchmarks $(DATA)

soak: setup-train
	$(BIN)/python -m benchmarks.soak
