from pathlib import Path

from job import job

from shuffled_sgd.experiments.per_order import measure
from shuffled_sgd.tidy import write_csv

with job(snakemake):
    chunk = snakemake.wildcards
    numbers = range(int(chunk.first), int(chunk.stop))
    data = Path(snakemake.input.data)
    frame = measure(chunk.dataset, data, numbers, int(chunk.seed), snakemake.threads)
    write_csv(frame, snakemake.output[0])
