from job import job

from shuffled_sgd.experiments.orders import against_batch_size, order_range
from shuffled_sgd.experiments.per_order import stored_smoothness
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake):
    params, name = snakemake.params, snakemake.wildcards.dataset
    mean = read_csv(snakemake.input.constants).l_hat.mean()
    with stored_smoothness(snakemake.input.data, params.permutations) as smoothness:
        batches = against_batch_size(smoothness, params.permutations, params.seed)
        write_csv(batches, snakemake.output.batches, name)
        write_csv(order_range(smoothness, mean), snakemake.output.orders, name)
