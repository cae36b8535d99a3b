PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test

# A folder of its own, so that it does not take the place of a model of yours.
demo: .venv/installed
	$(BIN)/python train.py --base english --max_minutes 1 --save_dir save/demo
	$(BIN)/python sample.py --save_dir save/demo

test: .venv/installed-dev examples/browser/node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/pytest --numprocesses 2

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@

# Without npm, the tests of the example page skip.
examples/browser/node_modules: examples/browser/package.json
	if command -v npm >/dev/null; then cd examples/browser && npm install --silent && touch node_modules; fi
