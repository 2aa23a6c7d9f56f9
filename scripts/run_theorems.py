from pathlib import Path

from pipeline.job import job
from shuffled_sgd.paper.experiments.bounds import run_theorems
from shuffled_sgd.tidy import write_intermediate

with job(snakemake) as (inputs, outputs, params):
    tables = run_theorems(Path(inputs.store), params.problem, **params.options)
    write_intermediate(tables.per_epoch, outputs.per_epoch, dataset=snakemake.wildcards.dataset)
    write_intermediate(
        tables.complexities, outputs.complexities, dataset=snakemake.wildcards.dataset
    )
