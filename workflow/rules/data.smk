# From a dataset's source to its HDF5 file.

# Which files exist decides what the rules below match.
# `exists` works only if it is called from a Snakefile, hence the lambda.
settings.raw = RawFiles(settings.entries, lambda path: exists(path), PREFIX, IN_STORAGE)


rule fetch:
    """Download a raw file that is absent. On a cluster this runs on the login node."""
    output:
        raw=update("resources/{download}"),  # so that a file put here during the run is kept
        origin=directory("resources/.origins/{download}"),
    log:
        "logs/fetch/{download}.log",
    wildcard_constraints:
        download=one_of(settings.raw.absent),
    priority: 10**15  # before all other jobs, whose priority is their dataset's size
    localrule: True
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        dataset=lambda wildcards: wildcards.download.partition("/")[0],
        file=lambda wildcards: asdict(settings.raw.absent[wildcards.download]),
        mirror=checked_mirror,
        offline=settings["offline"],
    script:
        "../../scripts/fetch.py"


rule preprocess:
    """Read a dataset's raw files, check them, and store the matrix and the labels as HDF5."""
    input:
        raw=raw_files,
        records="results/.records",
    output:
        store="results/data/{dataset}.h5",
    log:
        "logs/preprocess/{dataset}.log",
    benchmark:
        "logs/preprocess/{dataset}.tsv"
    wildcard_constraints:
        dataset=one_of(datasets_to_read(own_format=False)),
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.preprocess.mem_mb,
        runtime=budgets.preprocess.runtime,
    params:
        entry=lambda wildcards: settings.entry(wildcards.dataset),
        source=lambda wildcards: source_version(wildcards.dataset),
        code=code_hash("preprocess.py"),
    script:
        "../../scripts/preprocess.py"


rule preprocess_own:
    """The same for a table, an array or a folder, through the readers of users' files."""
    input:
        raw=raw_files,
        records="results/.records",
    output:
        store="results/data/{dataset}.h5",
    log:
        "logs/preprocess/{dataset}.log",
    benchmark:
        "logs/preprocess/{dataset}.tsv"
    wildcard_constraints:
        dataset=one_of(datasets_to_read(own_format=True)),
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.preprocess.mem_mb,
        runtime=budgets.preprocess.runtime,
    params:
        entry=lambda wildcards: settings.entry(wildcards.dataset),
        source=lambda wildcards: source_version(wildcards.dataset),
        code=code_hash("preprocess_own.py"),
    script:
        "../../scripts/preprocess_own.py"
