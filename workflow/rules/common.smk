# What the rules share: the checked config, the budgets, and the functions that list their inputs.

import re
import sys
from contextlib import contextmanager
from dataclasses import asdict
from functools import cache
from itertools import product

sys.path.insert(0, str(ROOT / "workflow"))

from pipeline import last_lines, recorded_config, records
from pipeline.budgets import Budgets
from pipeline.code_hash import code_hash, note_the_time, numerical_code_hash, users_code_hash
from pipeline.origins import digest, source_name
from pipeline.raw_files import RawFiles
from pipeline.settings import Settings, with_defaults
from pipeline.sources import has_own_format
from pipeline.tables import Case
from shuffled_sgd import __version__
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.catalogue import reading_options


@contextmanager
def checking_the_config():
    """Report a mistake in one line, without Snakemake's traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"Error in the configuration: {error}")


with checking_the_config():
    # Snakemake skips `configfile:` in a module that is given a config.
    merged = with_defaults(config) if IMPORTED else config
    settings = Settings(recorded_config.without_later_additions(merged, GIVEN))

budgets = Budgets(settings)
note_the_time()

# Wildcard constraints. Each rule names its own, so that none leaks into another workflow.
RUN, NAME, NUMBER = "paper|demo", "[^/]+", "[0-9]+"


onstart:
    last_lines.clear()


onsuccess:
    last_lines.print_at_exit(settings)


onerror:
    last_lines.print_at_exit(settings)


def one_of(texts):
    """A wildcard constraint that matches these texts alone."""
    return "|".join(map(re.escape, texts)) or "(?!)"


def datasets_to_read(own_format):
    return [
        name
        for name, entry in settings.entries.items()
        if has_own_format(entry) == own_format and name not in settings.raw.only_stored
    ]


def checked_mirror(wildcards):
    """It is checked only for a download, since a cluster's other nodes need not see it."""
    with checking_the_config():
        settings.check_mirror()
    return settings["mirror"]


def raw_files(wildcards):
    """`local` keeps a storage provider and an importing workflow's prefix off the user's paths."""
    name = wildcards.dataset
    with checking_the_config():
        settings.check_own_files(name)
    paths = {file: settings.raw.path(name, file) for file in settings.files(name)}
    return [path if file.remote else local(path) for file, path in paths.items()]


def figure1_datasets(run):
    return settings.chosen_or_own(run, settings["figure1"]["datasets"])


def constants_datasets(run):
    return settings.chosen(run, settings["beyond"]["constants"])


def convergence_datasets(run):
    return settings.chosen_or_own(run, settings["beyond"]["convergence"])


def proved_gap_datasets(run):
    return settings.chosen_or_own(run, settings["beyond"]["proved_gap"])


def stability_datasets(run):
    return settings.chosen(run, settings["beyond"]["stability"])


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


def chunk_tables(wildcards):
    name = wildcards.dataset
    return settings.chunk_files(name, Case(settings["seed"]), settings.permutations(name))


def figure1_table(wildcards):
    return f"results/{wildcards.run}/figure1.csv" if figure1_datasets(wildcards.run) else []


def stability_table(wildcards):
    path = f"results/{wildcards.run}/beyond/stability.csv"
    return path if stability_datasets(wildcards.run) else []


def table_cases(wildcards):
    """Each dataset and case of a table, with its chunks. A case that cannot fit has none."""
    table = settings.table(wildcards.table)
    if not (datasets := settings.study_datasets(table)):
        sys.exit(f"Error: `datasets` leaves out every dataset of the table {wildcards.table}")
    return [
        (name, case, settings.chunk_files(name, case, table["permutations"]))
        for name, case in product(datasets, table.cases)
    ]
