# A recipe with a pipe sets bash's pipefail itself, since macOS's Make 3.81 ignores .SHELLFLAGS.
SHELL := bash
PYTHON ?= python3
CORES ?= 2
# Real files for the tests and benchmarks: see docs/development.md.
DATA ?= $(or $(SHUFFLED_SGD_DATA),../shared/data)
COPIES ?= $(DATA)/copies
SCRATCH ?= $(or $(TMPDIR),/tmp)/shuffled-sgd-bench
BIN := .venv/bin
PYTEST = SHUFFLED_SGD_DATA='$(DATA)' OMP_NUM_THREADS=1 $(BIN)/pytest -q -n $(CORES) --dist loadfile
WORKFLOW = $(BIN)/shuffled-sgd workflow --cores $(CORES)
# Python compiles a module when it first imports it, and most are never imported.
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check \
	$(if $(PYTHONDONTWRITEBYTECODE),,--no-compile) --constraint constraints.txt --editable

.PHONY: install demo test test-quick lint bench bench-paper test-slurm reference rulegraph

# Each target installs into .venv only what it runs. `install` is for running the pipeline anywhere.
install: .venv/has-slurm

.venv/has-runtime: pyproject.toml constraints.txt
	@echo "Installing the library and the pipeline into .venv, which takes about a minute."
	@$(PYTHON) -m venv .venv
	@$(PIP) .
	@touch $@

.venv/has-slurm .venv/has-dev: .venv/has-%: .venv/has-runtime
	@echo "Installing the extra '$*' into .venv."
	@$(PIP) '.[$*]'
	@touch $@

# The jobs keep the modules that they compile, even where Python is set not to.
demo: export PYTHONDONTWRITEBYTECODE =
# Snakemake's messages go to the log. Only errors and every tenth job reach the terminal.
demo: .venv/has-runtime
	@mkdir -p logs
	@echo "Running the pipeline on small datasets that need no download."
	@set -o pipefail; $(WORKFLOW) demo 2>&1 | tee logs/demo.log \
		| { grep --line-buffered -E '^([0-9]+0 of [0-9]+ steps|Nothing to be done|Error)' || true; } \
		|| { tail -n 15 logs/demo.log; echo "The demo failed. See logs/demo.log."; exit 1; }
	@echo "Done. Open results/demo/README.md; the tables and figures are beside it."

test: install .venv/has-dev
	$(PYTEST)

test-quick: .venv/has-dev
	$(PYTEST) -m 'not slow'

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow docs/examples
	$(BIN)/snakemake --lint

bench: .venv/has-runtime
	$(BIN)/python -m benchmarks.speed '$(DATA)' '$(COPIES)' $(PARTS)
	$(if $(PARTS),,$(BIN)/python -m benchmarks.scaling)

bench-paper: .venv/has-runtime
	$(BIN)/python -m benchmarks.whole_paper '$(DATA)' '$(SCRATCH)' $(CONFIG)

test-slurm: install
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/slurm/compare.sh

# The link `copies` keeps this machine's paths out of the recorded config.
reference: .venv/has-runtime
	test copies -ef '$(COPIES)' || { rm -f copies && ln -s '$(COPIES)' copies; }
	$(WORKFLOW) --configfile workflow/reference.yaml --config mirror='$(DATA)/mirror' offline=true
	cp -R results/paper/. results/reference/
	cp -R results/studies results/reference/
	find results/reference \( -name '*.html' -o -name '.*' \) -delete

# The target `all` is left out, since it would only add an arrow from every table and figure.
rulegraph: .venv/has-runtime
	set -o pipefail; $(BIN)/snakemake --rulegraph --forceall \
		| gvpr -c 'N[label == "all"]{delete($$G, $$)}' \
		| dot -Tsvg -Grankdir=LR -Granksep=0.6 -Gnodesep=0.12 -Nheight=0.3 >docs/rulegraph.svg
