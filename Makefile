PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
export DVC_NO_ANALYTICS := 1
# Compiled bytecode halves every stage's start-up.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: repro test lint bench pin

repro: .venv/.run
	.venv/bin/dvc repro
	.venv/bin/dvc metrics show

test: .venv/.dev
	.venv/bin/pytest --numprocesses auto --dist worksteal

lint: .venv/.dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy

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
