from pathlib import Path

from pipeline.job import job, left_out_if_unfit
from shuffled_sgd.paper.experiments.study import run_study
from shuffled_sgd.tidy import read_csv, write_intermediate

with job(snakemake) as (inputs, outputs, params), left_out_if_unfit(snakemake):
    # Figure 1 is a study of random reshuffling at a few step rules.
    table = run_study(
        Path(inputs.store),
        params.problem,
        rows="given",
        schemes=["rr"],
        needs_labels=False,
        per_order=read_csv(inputs.per_order),
        **params.options,
    )
    write_intermediate(table, outputs.per_epoch, dataset=snakemake.wildcards.dataset)
