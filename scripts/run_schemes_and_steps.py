import pandas as pd
from job import job

from shuffled_sgd.data.store import load
from shuffled_sgd.experiments.convergence import schemes, step_sweep
from shuffled_sgd.experiments.runs import problem_of
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake):
    params, dataset = snakemake.params, load(snakemake.input.data)
    compared = swept = pd.DataFrame()
    if dataset.labels is not None:
        problem, constants = (
            problem_of(dataset, **params.labels),
            read_csv(snakemake.input.constants),
        )
        compared = schemes(problem, params.epochs, params.runs, params.seed)
        swept = step_sweep(problem, constants, params.epochs, params.seed)
    write_csv(compared, snakemake.output.schemes, snakemake.wildcards.dataset)
    write_csv(swept, snakemake.output.steps, snakemake.wildcards.dataset)
