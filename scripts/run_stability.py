from pathlib import Path

from pipeline.job import job
from shuffled_sgd.paper.experiments.stability import run_stability
from shuffled_sgd.tidy import write_intermediate

with job(snakemake) as (inputs, outputs, params):
    table = run_stability(Path(inputs.store), **params.options)
    write_intermediate(table, outputs.steps, dataset=snakemake.wildcards.dataset)
