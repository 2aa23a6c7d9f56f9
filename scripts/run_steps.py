from pathlib import Path

from pipeline.job import job, left_out_if_unfit
from shuffled_sgd.paper.experiments.steps import run_steps
from shuffled_sgd.tidy import read_csv, write_intermediate

with job(snakemake) as (inputs, outputs, params), left_out_if_unfit(snakemake):
    per_order = read_csv(inputs.per_order)
    table = run_steps(Path(inputs.store), params.problem, per_order, **params.options)
    write_intermediate(table, outputs.per_step, dataset=snakemake.wildcards.dataset)
