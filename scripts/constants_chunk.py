from pathlib import Path

from pipeline.job import job
from pipeline.tables import Case
from shuffled_sgd.paper.experiments.per_order import measure
from shuffled_sgd.tidy import write_intermediate

with job(snakemake) as (inputs, outputs, params):
    chunk = snakemake.wildcards
    orders, options = range(int(chunk.first), int(chunk.stop)), Case.named(chunk.case).options()
    table = measure(chunk.dataset, Path(inputs.store), orders, threads=snakemake.threads, **options)
    write_intermediate(table, outputs.chunk)
