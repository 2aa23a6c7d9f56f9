from job import job

from shuffled_sgd.experiments.orders import against_batch_size, order_range
from shuffled_sgd.experiments.per_order import opened
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake):
    params, name = snakemake.params, snakemake.wildcards.dataset
    mean = read_csv(snakemake.input.constants).l_hat.mean()
    with opened(snakemake.input.data, params.permutations) as data:
        batches = against_batch_size(data, params.permutations, params.seed)
        write_csv(batches, snakemake.output.batches, name)
        write_csv(order_range(data, mean), snakemake.output.orders, name)
