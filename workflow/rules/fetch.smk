# Downloads. Not a script: Snakemake would delete a file put here by hand if it were older than that.

from pipeline.fetching import download


localrules:
    fetch,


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
        source=lambda wildcards: vars(plan.settings.download(wildcards.dataset, wildcards.file)),
    run:
        download(params.source, output[0], log[0], plan.settings)
