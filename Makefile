PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
# Compiled bytecode halves every stage's start-up.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: repro test test-lowest lint bench pin

repro: .venv/.run
	.venv/bin/heldout run
	.venv/bin/dvc metrics show

test: .venv/.dev
	.venv/bin/pytest --numprocesses auto --dist worksteal

# The same tests on the lowest versions that pyproject.toml allows.
test-lowest: .venv/.dev
	.venv/bin/uv venv --quiet --clear .venv/lowest
	.venv/bin/uv pip compile pyproject.toml --quiet --extra dask --resolution lowest-direct --output-file .venv/lowest/pins.txt
	.venv/bin/uv pip install --quiet --compile-bytecode --python .venv/lowest --requirement .venv/lowest/pins.txt --group dev --editable .
	.venv/lowest/bin/pytest --numprocesses auto --dist worksteal -W ignore::DeprecationWarning

lint: .venv/.dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

bench: .venv/.dev
	.venv/bin/python -m benchmarks $(ONLY)

# After a change to the dependencies in pyproject.toml.
COMPILE = .venv/bin/uv pip compile pyproject.toml --quiet --universal --fork-strategy fewest --python-version 3.11 \
	--no-annotate --custom-compile-command "make pin"
pin: .venv/.dev
	$(COMPILE) --output-file requirements.txt
	$(COMPILE) --extra dask --group dev --constraints requirements.txt --output-file requirements-dev.txt

.venv/.run: requirements.txt
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --requirement requirements.txt --editable .
	touch $@

.venv/.dev: requirements-dev.txt .venv/.run
	.venv/bin/python -m pip install --quiet --requirement requirements-dev.txt
	touch $@
