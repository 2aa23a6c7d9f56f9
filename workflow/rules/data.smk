# From the sources to HDF5.


# Not a script: Snakemake would delete a file put here by hand if it were older than the script.
rule fetch:
    output:
        "resources/{dataset}/{file}",
    log:
        "logs/fetch/{dataset}/{file}.log",
    priority: 2
    threads: 1
    resources:
        mem_mb=300,
        runtime=240,
    params:
        source=lambda wildcards: vars(settings.download(wildcards.dataset, wildcards.file)),
    run:
        download(params.source, output[0], log[0], settings["mirror"], settings["offline"])


rule preprocess:
    input:
        lambda wildcards: settings.paths(wildcards.dataset),
    output:
        "results/data/{dataset}.h5",
    log:
        "logs/preprocess/{dataset}.log",
    priority: 1
    group:
        budget.group
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.of(budgets.preprocess),
    params:
        entry=lambda wildcards: settings.entry(wildcards.dataset),
        code=code("preprocess"),
    script:
        "../../scripts/preprocess.py"
