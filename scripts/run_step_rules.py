import pandas as pd
from job import job

from shuffled_sgd.data.store import load
from shuffled_sgd.experiments.convergence import step_rules
from shuffled_sgd.experiments.runs import problem_of
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake):
    params, dataset = snakemake.params, load(snakemake.input.data)
    frame = pd.DataFrame()
    if dataset.labels is not None:
        problem, constants = (
            problem_of(dataset, **params.labels),
            read_csv(snakemake.input.constants),
        )
        frame = step_rules(problem, constants, params.epochs, params.runs, params.seed)
    write_csv(frame, snakemake.output[0], snakemake.wildcards.dataset)
