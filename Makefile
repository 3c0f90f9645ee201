PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint requirements.lock --editable
TEST := OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal
# Without bytecode, each of the many processes of a run or a test would compile the package anew.
unexport PYTHONDONTWRITEBYTECODE

PAPERS := $(filter-out config/my-archive.yaml,$(wildcard config/*.yaml))

.PHONY: demo test papers benchmark lint integration reference lock

demo: $(VENV)/installed  ## set up, and run the default study
	$(BIN)/climweigh run

test: $(VENV)/installed-dev  ## set up, and run the tests
	$(TEST)

papers: $(VENV)/installed  ## run every shipped study, and write results/index.html
	for study in $(PAPERS); do $(BIN)/climweigh run $$study || exit 1; done
	$(BIN)/climweigh index

benchmark:  ## time us beside the peers, in an environment of its own; cdo and esmvaltool if on the PATH
	$(MAKE) VENV=.venv-benchmark .venv-benchmark/installed
	.venv-benchmark/bin/python -m pip install --quiet --constraint requirements.lock statsmodels regionmask dask
	.venv-benchmark/bin/python -m pip install --quiet --constraint requirements.lock cartopy pooch tenacity  # for the released code
	.venv-benchmark/bin/python -m pip install --quiet --no-deps --ignore-requires-python esmvaltool==2.15.0
	.venv-benchmark/bin/python benchmarks/run.py

integration: $(VENV)/installed-dev papers  ## the slow tests: disturbed runs, papers, installing, Slurm
	$(TEST) -m integration tests/workflow
	$(BIN)/pytest -m integration tests/integration

reference: $(VENV)/installed  ## generate the schema and the settings pages
	$(BIN)/python -m climweigh.study.reference

lint: $(VENV)/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

lock:  ## needs uv
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/installed-dev: pyproject.toml requirements.lock | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ $(VENV)/installed
