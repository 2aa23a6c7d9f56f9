from job import job

from shuffled_sgd.data.store import load
from shuffled_sgd.experiments.bounds import bound_against_gap, complexity_row
from shuffled_sgd.experiments.runs import problem_of
from shuffled_sgd.tidy import write_csv

with job(snakemake):
    params, name = snakemake.params, snakemake.wildcards.dataset
    problem = problem_of(load(snakemake.input.data), **params.labels)
    runs = bound_against_gap(problem, params.batch_size, params.epochs, params.runs, params.seed)
    write_csv(runs, snakemake.output.bounds, name)
    write_csv(complexity_row(problem, params.epsilon), snakemake.output.complexities, name)
