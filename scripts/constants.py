from pathlib import Path

from job import job

from shuffled_sgd.experiments.per_order import collect
from shuffled_sgd.tidy import write_csv

with job(snakemake):
    chunks = [Path(path) for path in snakemake.input]
    write_csv(collect(chunks, snakemake.params.permutations), snakemake.output[0])
