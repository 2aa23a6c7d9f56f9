from job import job

from shuffled_sgd.experiments.provenance import provenance
from shuffled_sgd.report import columns
from shuffled_sgd.report.tables import write_table

with job(snakemake):
    params = snakemake.params
    datasets = dict(zip(params.datasets, snakemake.input, strict=True))
    table = provenance(datasets, params.protocol, params.numerics)
    write_table(table, columns.PROVENANCE, *snakemake.output)
