from pipeline.job import job
from shuffled_sgd.paper.experiments.gaussian import gaussian_batches
from shuffled_sgd.tidy import write_intermediate

with job(snakemake) as (inputs, outputs, params):
    table = gaussian_batches(int(snakemake.wildcards.n), **params.options)
    write_intermediate(table, outputs.per_order)
