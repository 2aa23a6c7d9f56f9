from pathlib import Path

from pipeline.job import job
from shuffled_sgd.paper.experiments.study import run_study
from shuffled_sgd.tidy import write_intermediate

with job(snakemake) as (inputs, outputs, params):
    case = snakemake.wildcards
    table = run_study(
        Path(inputs.store),
        params.options["problem"] | {"ridge": float(case.ridge)},
        rows=case.rows,
        batch_size=int(case.batch_size),
        needs_labels=True,
        needs_infimum=False,
        describe_orders=True,
        **params.options["design"],
    )
    write_intermediate(table, outputs.per_epoch, dataset=case.dataset)
