PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test check bench grader-bench

demo: $(VENV)/.demo
	$(BIN)/skill-eval validate examples/commit-message --provider local

test: $(VENV)/.dev
	$(BIN)/pytest --numprocesses 3 --dist worksteal

check: $(VENV)/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# In an environment of its own, because Inspect loads every installed extension at start-up.
bench: $(VENV)-bench/.plain
	$(VENV)-bench/bin/python -m benchmarks $(ONLY)

grader-bench: $(VENV)/.dev
	$(BIN)/python -m benchmarks.grader $(MODEL)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[local]'
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev,k8s]'
	touch $@

$(VENV)-bench/.plain: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)-bench
	$(VENV)-bench/bin/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@
