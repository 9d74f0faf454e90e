PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
OLDEST ?= $(VENV)/oldest
BIN := $(VENV)/bin

.PHONY: demo test lint format install-check oldest docs

demo: $(VENV)/.installed
	$(BIN)/lmnet demo

# Two workers, since each one compiles the kernels for itself on a first run.
test: $(VENV)/.development
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/.development
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.development
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

install-check: $(VENV)/.environment
	PYTHON=$(BIN)/python bash .ci/install-check

docs: $(VENV)/.development
	$(BIN)/python -m pip install --quiet --group docs
	$(BIN)/mkdocs build --quiet

# uv can pick the lowest versions that pyproject.toml allows, and pip cannot.
oldest: $(VENV)/.environment
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip compile --quiet --python $(OLDEST) --resolution lowest-direct --all-extras pyproject.toml -o $(OLDEST)/pins.txt
	$(BIN)/uv pip install --quiet --python $(OLDEST) --reinstall-package lmnet -r $(OLDEST)/pins.txt --group dev .
	$(OLDEST)/bin/pytest --numprocesses 2 --dist loadfile

$(VENV)/.environment:
	$(PYTHON) -m venv $(VENV)
	touch $@

$(VENV)/.installed: pyproject.toml $(VENV)/.environment
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.development: pyproject.toml $(VENV)/.environment
	$(BIN)/python -m pip install --quiet --editable ".[all]" --group dev
	touch $@ $(VENV)/.installed
