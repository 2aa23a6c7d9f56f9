# What the rules share: the checked config, the budgets, and the functions that list their inputs.

import re
import shutil
import sys
from itertools import product

sys.path.insert(0, str(ROOT / "workflow"))

from pipeline import last_lines, receipts, remarks, reruns
from pipeline.budgets import Budgets
from pipeline.code_hash import code_hash, note_planned_code, numerical_code_hash
from pipeline.own_modules import with_own_modules
from pipeline.settings import Settings, own_path, with_defaults
from pipeline.tables import Case
from shuffled_sgd import __version__
from shuffled_sgd.errors import InputError

try:
    # Snakemake skips `configfile:` in a module that is given a config.
    settings = Settings(with_defaults(config) if IMPORTED else config)
except InputError as error:
    sys.exit(f"Error in the configuration: {error}")

budgets = Budgets(settings)
checks = reruns.follow_receipts(workflow, settings, IMPORTED)
note_planned_code()

# Wildcard constraints. Each rule names its own, so that none leaks into another workflow.
RUN, NAME, NUMBER = "paper|demo", "[^/]+", "[0-9]+"
PAPERS_FORMATS, OWN_FORMATS = (
    "|".join(re.escape(n) for n in settings.entries if settings.has_own_format(n) == own) or "(?!)"
    for own in (False, True)
)


onstart:
    # Given no account, the Slurm plugin asks sacct for one, and hangs if there is no such program.
    if reruns.asks_slurm_for_account(workflow) and not shutil.which("sacct"):
        sys.exit("Error: Slurm's program sacct is not on the path; see docs/pipeline.md")
    remarks.clear()
    checks.set_aside_misfits()


onsuccess:
    checks.set_aside_misfits()  # a job that was forced may have given another result
    last_lines.print_at_exit(settings)


onerror:
    checks.set_aside_misfits()
    last_lines.print_at_exit(settings)


def figure1_datasets(run):
    return settings.chosen_or_own(run, settings["figure1"]["datasets"])


def constants_datasets(run):
    return settings.chosen(run, settings["beyond"]["constants"])


def convergence_datasets(run):
    return settings.chosen_or_own(run, settings["beyond"]["convergence"])


def proved_gap_datasets(run):
    return settings.chosen_or_own(run, settings["beyond"]["proved_gap"])


def bounded_problems(run):
    """The pairs of a dataset and a loss on which the theorems are compared."""
    losses = settings["beyond"]["bounds"]
    return [
        (name, loss) for name in settings.datasets(run) for loss in losses if name in losses[loss]
    ]


def for_each(datasets, path):
    """An input function that gives `path` for each dataset that `datasets(run)` lists."""
    return lambda wildcards: expand(path, dataset=datasets(wildcards.run))


def for_each_problem(path):
    return lambda wildcards: [
        path.format(dataset=name, loss=loss) for name, loss in bounded_problems(wildcards.run)
    ]


def raw_files(wildcards):
    """`local` keeps an importing workflow's prefix off the user's own paths."""
    return [
        f"resources/{wildcards.dataset}/{file.name}" if file.remote else local(own_path(file))
        for file in settings.files(wildcards.dataset)
    ]


def chunk_tables(wildcards):
    name = wildcards.dataset
    return settings.chunk_files(name, Case(settings["seed"]), settings.permutations(name))


def triangle_chunks(wildcards):
    """L△ is slower than L̂ and varies less, so it gets fewer orders: only 3 on a large dataset."""
    case, files = Case(settings["seed"], constant="l_triangle"), []
    for name in settings.datasets(wildcards.run):
        orders = 0 if settings.entry(name).get("large") else settings.permutations(name) // 10
        files += settings.chunk_files(name, case, max(orders, 3))
    return files


def figure1_table(wildcards):
    return f"results/{wildcards.run}/figure1.csv" if figure1_datasets(wildcards.run) else []


def study_code(wildcards):
    """The user's own Python files are inputs, so that an edit to one reruns the study."""
    try:
        files = with_own_modules(settings.study(wildcards.study).own_files)
        code_hash("run_study.py", files)  # an import from the library may lead nowhere
    except InputError as error:
        sys.exit(f"Error: studies: {wildcards.study}: {error}")
    return [local(file) for file in files]


def study_runs(wildcards):
    study = settings.study(wildcards.study)
    if not (datasets := settings.study_datasets(study)):
        sys.exit(f"Error: `datasets` leaves out every dataset of the study {wildcards.study}")
    return [
        f"results/runs/{dataset}/studies/{wildcards.study}/{rows}_b{batch_size}.csv"
        for dataset, rows, batch_size in product(datasets, study["rows"], study["batch_sizes"])
    ]


def table_cases(wildcards):
    """Each dataset and case of a table, with its chunks. A case that cannot fit has none."""
    table = settings.table(wildcards.table)
    if not (datasets := settings.study_datasets(table)):
        sys.exit(f"Error: `datasets` leaves out every dataset of the table {wildcards.table}")
    return [
        (name, case, settings.chunk_files(name, case, table["permutations"]))
        for name, case in product(datasets, table.cases)
    ]
