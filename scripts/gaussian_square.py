from job import job

from shuffled_sgd.experiments.gaussian import square_growth
from shuffled_sgd.tidy import write_csv

with job(snakemake):
    params = snakemake.params
    write_csv(square_growth(params.sizes, params.permutations, params.seed), snakemake.output[0])
