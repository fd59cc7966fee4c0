# The front door. Each file in make/ adds the targets of one subject.
PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
# Where Python may not write bytecode, every start would compile pandas again.
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
DATA := $(BIN)/python -m tools.data
READING_TESTS := tests/analysis tests/paper tests/report tests/schema tests/harness/plan \
	tests/model tests/cli/test_predict.py tests/released/test_files.py \
	tests/released/test_notebooks.py

RESULTS_DIR ?= results/local-$(shell date +%Y%m%d-%H%M%S)
RESULTS_DIR := $(RESULTS_DIR)

.DEFAULT_GOAL := setup
.NOTPARALLEL:
.PHONY: setup packages venv run run-local run-simulated
.PHONY: test test-all test-python test-long test-long-python test-large test-large-python
.PHONY: lint lint-python

setup: packages venv

packages:
	@PYTHON="$(PYTHON)" make/packages.sh

run: run-local run-simulated
	if [ -d "$(RESULTS_DIR)/simulated" ]; then set -- "$(RESULTS_DIR)/simulated"; fi; \
	$(BIN)/tidesort report "$$@" "$(RESULTS_DIR)"

run-local: setup
	$(BIN)/tidesort run local --out "$(RESULTS_DIR)" --no-report

run-simulated: setup
	@if command -v smpicxx >/dev/null; then set -x; \
	  $(BIN)/tidesort run laptop --simulate bluewaters --out "$(RESULTS_DIR)/simulated" \
	    --no-report; \
	else echo "SimGrid is missing, so the simulated points are left out."; fi

test: test-python

# The tests that read records or simulate take one core, so they run beside those that start ranks.
test-python: setup
	mkdir -p build
	nice -n 19 $(BIN)/pytest $(READING_TESTS) >build/reading-tests.log 2>&1 & \
	$(BIN)/pytest $(addprefix --ignore=,$(READING_TESTS)); running=$$?; \
	wait $$!; reading=$$?; cat build/reading-tests.log; exit $$((running | reading))

# What CI runs, and all that is too long for it. Some of these need root, conda or Apptainer.
test-all: test test-sanitized smoke test-slurm test-long test-cluster test-large test-cray-like test-mpich \
	test-conda test-containers test-no-root

test-long: test-long-python

test-long-python: setup
	$(BIN)/pytest -m "long and not cluster"

test-large: test-large-python

test-large-python: setup
	$(BIN)/pytest -m large

lint: lint-python

lint-python: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	git ls-files -z '*.sh' .ci | xargs -0 shellcheck

venv: $(VENV)/.installed

$(VENV)/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-compile uv==0.13.15
	$(INSTALL) -r requirements.txt
	$(INSTALL) --no-deps --no-build-isolation -e .
	$(BIN)/python -m compileall -q tidesort
	touch $@

include $(wildcard make/*.mk)
