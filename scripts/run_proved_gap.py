from pathlib import Path

from pipeline.job import job, left_out_if_unfit
from shuffled_sgd.paper.experiments.proved_gap import run_proved_gap
from shuffled_sgd.tidy import write_intermediate

with job(snakemake) as (inputs, outputs, params), left_out_if_unfit(snakemake):
    table = run_proved_gap(Path(inputs.store), params.problem, **params.options)
    write_intermediate(table, outputs.per_epoch, dataset=snakemake.wildcards.dataset)
