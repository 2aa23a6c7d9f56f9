from pipeline.job import job
from shuffled_sgd.paper.experiments.gaussian import square_growth
from shuffled_sgd.tidy import write_intermediate

with job(snakemake) as (inputs, outputs, params):
    write_intermediate(square_growth(**params.options), outputs.per_order)
