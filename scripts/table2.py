from job import job

from shuffled_sgd.report import columns, summaries
from shuffled_sgd.report.tables import write_table
from shuffled_sgd.tidy import read_csv

with job(snakemake):
    table = summaries.ratios(read_csv(*snakemake.input), snakemake.params.published)
    write_table(table, columns.TABLE2, *snakemake.output)
