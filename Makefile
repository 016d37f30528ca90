PYTHON ?= python3
BIN := .venv/bin
SEEDS ?= 200

.PHONY: cases demo test thorough lint benchmark

demo: .venv/base
	$(BIN)/grader demo

test: .venv/test
	$(BIN)/pytest -n auto --dist loadfile

thorough: .venv/test
	$(BIN)/pytest -n auto --dist loadfile --thorough --skip-quick --seeds $(SEEDS)

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/benchmark
	$(BIN)/python -m benchmarks

cases: .venv/base
	$(BIN)/python tools/select_cases.py
	$(BIN)/grader build

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base .venv/test .venv/benchmark: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.$(EXTRA)'
	touch $@

.venv/test .venv/benchmark: EXTRA = [$(@F)]
