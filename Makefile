PYTHON ?= python3.11
BIN := .venv/bin
READY := .venv/.installed
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: setup results test test-slow lint docs

setup: $(READY)
	@echo "Ready. To use intuphys, snakemake and dvc in this shell, run: source $(BIN)/activate"

results: $(READY)
	$(BIN)/snakemake --cores all

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadgroup

test-slow: $(READY)
	$(BIN)/pytest -n 2 --dist loadgroup -m slow

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow

docs: $(READY)
	$(BIN)/mkdocs build --strict

$(READY): requirements.txt pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -r requirements.txt
	$(BIN)/pip install --no-deps -e .
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 11))' 2>/dev/null || { \
		echo "intuphys needs Python 3.11, the last with PyBullet wheels, and $(PYTHON) is missing or is not 3.11."; \
		echo "Install it, or name it: make setup PYTHON=/path/to/python3.11"; exit 1; } >&2
	$(PYTHON) -m venv .venv
