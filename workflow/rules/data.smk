# From a dataset's source to its HDF5 file.


rule fetch:
    """Download one raw file. On a cluster this stays on the login node, which has a network."""
    output:
        raw="resources/{dataset}/{file}",
    log:
        "logs/fetch/{dataset}/{file}.log",
    wildcard_constraints:
        dataset=NAME,
        file=NAME,
    priority: 10**15  # above any dataset's number of entries
    localrule: True
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=300,
        runtime=240,
    params:
        # No code hash: an edit to the code must not repeat a download.
        download=lambda wildcards: settings.download(wildcards.dataset, wildcards.file),
        entry=lambda wildcards: settings.entry(wildcards.dataset),
        mirror=lambda _: settings["mirror"],
        offline=settings["offline"],
    script:
        "../../scripts/fetch.py"


rule preprocess:
    """Read a dataset's raw files, check them, and store the matrix and the labels as HDF5."""
    input:
        raw=raw_files,
    output:
        store="results/data/{dataset}.h5",
    log:
        "logs/preprocess/{dataset}.log",
    benchmark:
        "logs/preprocess/{dataset}.tsv"
    wildcard_constraints:
        dataset=PAPERS_FORMATS,
    priority: budgets.preprocess.priority
    group:
        budgets.preprocess.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.preprocess.mem_mb,
        runtime=budgets.preprocess.runtime,
    params:
        entry=lambda wildcards: settings.entry(wildcards.dataset),
        code=code_hash("preprocess.py"),
    script:
        "../../scripts/preprocess.py"


rule preprocess_own:
    """The same for a table, an array or a folder, through the readers of users' files."""
    input:
        raw=raw_files,
    output:
        store="results/data/{dataset}.h5",
    log:
        "logs/preprocess/{dataset}.log",
    benchmark:
        "logs/preprocess/{dataset}.tsv"
    wildcard_constraints:
        dataset=OWN_FORMATS,
    priority: budgets.preprocess.priority
    group:
        budgets.preprocess.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.preprocess.mem_mb,
        runtime=budgets.preprocess.runtime,
    params:
        entry=lambda wildcards: settings.entry(wildcards.dataset),
        code=code_hash("preprocess_own.py"),
    script:
        "../../scripts/preprocess_own.py"


# Only a rule's paths tell the prefix that an importing workflow has given.
settings.prefix = rules.fetch.output.raw.partition("resources/{dataset")[0]
