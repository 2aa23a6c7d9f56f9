from pathlib import Path

from pipeline.job import job
from shuffled_sgd.paper.experiments.per_order import measure
from shuffled_sgd.tidy import write_csv

with job(snakemake) as (inputs, outputs, params):
    chunk = snakemake.wildcards
    orders = range(int(chunk.first), int(chunk.stop))
    table = measure(chunk.dataset, Path(inputs.store), orders, int(chunk.seed), snakemake.threads)
    write_csv(table, outputs.chunk)
