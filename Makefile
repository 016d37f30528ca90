PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test thorough lint benchmark

demo: .venv/base
	$(BIN)/grader demo

test: .venv/test
	$(BIN)/pytest -n auto --dist loadfile

thorough: .venv/test
	$(BIN)/pytest -n auto --dist loadfile --thorough

lint: .venv/test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: .venv/benchmark
	$(BIN)/python -m benchmarks

.venv/base: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/test .venv/benchmark: .venv/base
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[$(@F)]'
	touch $@
