from pathlib import Path

from pipeline.job import job
from shuffled_sgd.paper.experiments.triangle import measure_triangle
from shuffled_sgd.tidy import write_intermediate

with job(snakemake) as (inputs, outputs, params):
    table = measure_triangle(Path(inputs.store), threads=snakemake.threads, **params.options)
    write_intermediate(table, outputs.per_order, dataset=snakemake.wildcards.dataset)
