from pathlib import Path

from pipeline.job import job
from shuffled_sgd.paper.experiments.bounds import run_theorems
from shuffled_sgd.tidy import write_csv

with job(snakemake) as (inputs, outputs, params):
    per_epoch, complexities = run_theorems(
        Path(inputs.store),
        params.problem,
        params.batch_size,
        params.epsilon,
        epochs=params.epochs,
        runs=params.runs,
        seed=params.seed,
    )
    write_csv(per_epoch, outputs.per_epoch, dataset=snakemake.wildcards.dataset)
    write_csv(complexities, outputs.complexities, dataset=snakemake.wildcards.dataset)
