PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint gpu-check

demo: $(VENV)/installed
	$(BIN)/gpcli train --gp
	$(BIN)/gpcli attack --target 42 --budget 50

test: $(VENV)/installed-dev
	OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -q

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Uses the Python that it finds, and installs nothing.
gpu-check:
	PYTHONPATH=.:backends $(PYTHON) benchmarks/gpu_check.py $(DATA)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[fast,dev]"
	@touch $@
