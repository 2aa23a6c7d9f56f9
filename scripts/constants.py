from pipeline.job import job
from shuffled_sgd.paper.experiments.chunks import first_orders
from shuffled_sgd.tidy import read_csv, write_intermediate

with job(snakemake) as (inputs, outputs, params):
    write_intermediate(
        first_orders(read_csv(*inputs.chunks), params.permutations), outputs.per_order
    )
