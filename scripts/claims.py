from job import job

from shuffled_sgd.report import columns
from shuffled_sgd.report.claims import claims
from shuffled_sgd.report.tables import write_table
from shuffled_sgd.tidy import read_csv

with job(snakemake):
    tables = {name: read_csv(path) for name, path in snakemake.input.items() if path}
    write_table(claims(snakemake.params.published, **tables), columns.CLAIMS, *snakemake.output)
