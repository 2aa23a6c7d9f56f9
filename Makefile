SHELL := bash
.SHELLFLAGS := -o pipefail -c
PYTHON ?= python3
CORES ?= 2
# Real files for the tests and benchmarks: see docs/development.md.
DATA ?= $(or $(SHUFFLED_SGD_DATA),../shared/data)
COPIES ?= $(DATA)/copies
SCRATCH ?= $(or $(TMPDIR),/tmp)/shuffled-sgd-bench
BIN := .venv/bin
WORKFLOW = $(BIN)/shuffled-sgd workflow --cores $(CORES)

.PHONY: install demo test lint bench bench-paper test-slurm reference rulegraph

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev,slurm]'
	touch $@

# Snakemake's messages go to the log. Only errors and every tenth job reach the terminal.
demo: install
	@mkdir -p logs
	@echo "Running the pipeline on small datasets that need no download."
	@$(WORKFLOW) demo 2>&1 | tee logs/demo.log \
		| { grep --line-buffered -E '^([0-9]+0 of [0-9]+ steps|Nothing to be done|Error)' || true; } \
		|| { tail -n 15 logs/demo.log; echo "The demo failed. See logs/demo.log."; exit 1; }
	@echo "Done. Open results/demo/table2.md and results/demo/figure1.png; the rest is beside them."

test: install
	SHUFFLED_SGD_DATA='$(DATA)' OMP_NUM_THREADS=1 $(BIN)/pytest -q -n $(CORES) --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

bench: install
	$(BIN)/python -m benchmarks.speed '$(DATA)' '$(COPIES)' $(PARTS)
	$(if $(PARTS),,$(BIN)/python -m benchmarks.scaling)

bench-paper: install
	$(BIN)/python -m benchmarks.whole_paper '$(DATA)' '$(SCRATCH)' $(CONFIG)

test-slurm: install
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/slurm/compare.sh

reference: install
	$(WORKFLOW) --configfile workflow/reference.yaml --config mirror='$(DATA)/mirror' offline=true \
		'sources={cifar10: {file: "$(COPIES)/cifar10"}, bbbc005: {file: "$(COPIES)/bbbc005"}, bbbc010: {file: "$(COPIES)/bbbc010"}}'
	cp -R results/paper/. results/reference/
	cp -R results/studies results/reference/
	find results/reference -name '*.html' -delete

# The target `all` is left out, since it would only add an arrow from every table and figure.
rulegraph: install
	$(BIN)/snakemake --rulegraph --forceall | gvpr -c 'N[label == "all"]{delete($$G, $$)}' \
		| dot -Tsvg -Grankdir=LR -Granksep=0.6 -Gnodesep=0.12 -Nheight=0.3 >docs/rulegraph.svg
