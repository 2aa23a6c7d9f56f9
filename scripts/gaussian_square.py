from pipeline.job import job
from shuffled_sgd.paper.experiments.gaussian import square_growth
from shuffled_sgd.tidy import write_csv

with job(snakemake) as (inputs, outputs, params):
    write_csv(square_growth(params.sizes, params.permutations, params.seed), outputs.per_order)
