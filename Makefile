PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PROFILE ?= params/profiles/frontier-70b.yaml

.PHONY: report test quick lint bench snapshots lock

report: $(VENV)/.installed
	$(BIN)/playbook build $(PROFILE)

# Each worker has a core, so BLAS threads would only spin.
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile --no-loadscope-reorder

test: $(VENV)/.installed-dev
	$(PYTEST)

quick: $(VENV)/.installed-dev
	$(PYTEST) -m "not build and not slow"

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.installed-dev
	$(BIN)/python benchmarks/run.py

# After a change that is meant to move an example's decision, the profile reference or a formula's docstring.
snapshots: $(VENV)/.installed-dev
	$(BIN)/python tests/snapshots.py
	$(BIN)/python tests/production_table.py
	$(BIN)/python -m silicon_playbook.inputs.reading.reference docs
	$(BIN)/python -m silicon_playbook.formulas.reference docs

# Needs uv. The locks hold versions only, for every platform and Python that is supported.
LOCK := uv pip compile pyproject.toml --quiet --universal --python-version 3.11 --no-header --no-annotate
lock:
	$(LOCK) --extra dev --output-file requirements-dev.lock
	$(LOCK) --constraint requirements-dev.lock --output-file requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --requirement requirements.lock --editable .
	$(BIN)/python -m compileall -q analysis
	touch $@

$(VENV)/.installed-dev: pyproject.toml requirements-dev.lock | $(BIN)/python
	$(BIN)/python -m pip install --quiet --requirement requirements-dev.lock --editable .
	$(BIN)/python -m compileall -q analysis
	touch $@ $(VENV)/.installed
