PYTHON ?= python3
CORES ?= 2
# Real files for the tests and benchmarks: see docs/development.md.
DATA ?= $(or $(SHUFFLED_SGD_DATA),../shared/data)
SCRATCH ?= $(or $(TMPDIR),/tmp)/shuffled-sgd-bench
BIN := .venv/bin

.PHONY: install demo test lint bench bench-paper test-slurm reference

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev,slurm]'
	touch $@

demo: install
	$(BIN)/snakemake --cores $(CORES) demo

test: install
	SHUFFLED_SGD_DATA='$(DATA)' OMP_NUM_THREADS=1 $(BIN)/pytest -q -n $(CORES) --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint

bench: install
	$(BIN)/python -m benchmarks.speed '$(DATA)'
	$(BIN)/python -m benchmarks.scaling

bench-paper: install
	$(BIN)/python -m benchmarks.whole_paper '$(DATA)' '$(SCRATCH)' $(CONFIG)

test-slurm: install
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/slurm/compare.sh

reference: install
	$(BIN)/snakemake --cores $(CORES) --config 'datasets=[a1a,a9a,sonar,duke,leu,mnist]' \
		mirror='$(DATA)/mirror' offline=true
	cp -R results/paper/. results/reference/
	find results/reference -name '*.html' -delete
