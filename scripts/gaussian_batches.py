from pipeline.job import job
from shuffled_sgd.paper.experiments.gaussian import gaussian_batches
from shuffled_sgd.tidy import write_csv

with job(snakemake) as (inputs, outputs, params):
    n = int(snakemake.wildcards.n)
    write_csv(gaussian_batches(n, params.d, params.permutations, params.seed), outputs.per_order)
