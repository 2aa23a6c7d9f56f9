from pathlib import Path

from pipeline.job import job
from shuffled_sgd.paper.experiments.order_range import measure_orders
from shuffled_sgd.tidy import read_csv, write_intermediate

with job(snakemake) as (inputs, outputs, params):
    ranges, batches = measure_orders(
        Path(inputs.store), read_csv(inputs.per_order), **params.options
    )
    write_intermediate(ranges, outputs.range, dataset=snakemake.wildcards.dataset)
    write_intermediate(batches, outputs.batches, dataset=snakemake.wildcards.dataset)
