from job import job

from shuffled_sgd.report import columns
from shuffled_sgd.report.tables import write_table
from shuffled_sgd.tidy import read_csv

with job(snakemake):
    write_table(read_csv(*snakemake.input), columns.TABLE1, *snakemake.output)
