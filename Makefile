PYTHON ?= python3
ifeq ($(OS),Windows_NT)
BIN := .venv/Scripts
PYTHON := python
else
BIN := .venv/bin
endif
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
DEMO := runs/demo-$(shell $(PYTHON) -c "import time; print(time.strftime('%Y%m%d-%H%M%S'))")

.PHONY: demo test test-slow lint docs bench

# The README's first command: a transfer to the poorest, and its effect with an interval.
demo: .venv/installed
	$(BIN)/econevents effect local --set resolution=daily --do "transfer(500, poorest=0.3)" \
		--until 8w --seeds 6 --workers 2 --out $(DEMO)

# Compiled first, since many tests start a process, and some settings keep Python from caching.
test: .venv/extras
	$(BIN)/python -m compileall -q econevents scenarios
	$(BIN)/python -m pytest -n 2 --dist loadfile -m "not slow"

test-slow: .venv/extras
	$(BIN)/python -m pytest -n 2 --dist loadfile -m slow

lint: .venv/extras
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The manual and the API reference as a site, in build/docs. Any warning fails.
docs: .venv/extras
	$(BIN)/sphinx-build --quiet --fresh-env --fail-on-warning docs build/docs

bench: .venv/extras
	$(BIN)/python benchmarks/ratios.py $(MAP)
	$(BIN)/python benchmarks/against_mesa.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/sizes.py $(MAP) $(CITY)
	$(BIN)/python benchmarks/viewing.py $(MAP)
	$(BIN)/python benchmarks/playing.py $(MAP)
	$(BIN)/python benchmarks/llm.py $(MAP)
	$(BIN)/python benchmarks/studies.py $(MAP)

.venv/installed: pyproject.toml setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) .
	$(PYTHON) -c "open('$@', 'w')"

.venv/extras: .venv/installed
	$(INSTALL) ".[cluster,docs,llm,test,lint]"
	$(PYTHON) -c "open('$@', 'w')"
