from job import job

from shuffled_sgd.experiments.gaussian import batch_sweep, gaussian
from shuffled_sgd.tidy import write_csv

with job(snakemake):
    params = snakemake.params
    A = gaussian(int(snakemake.wildcards.n), params.d, params.seed)
    write_csv(batch_sweep(A, params.permutations, params.seed), snakemake.output[0])
