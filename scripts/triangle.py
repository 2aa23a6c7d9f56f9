from pipeline.job import job
from shuffled_sgd.paper.report.columns import TRIANGLE
from shuffled_sgd.paper.report.summaries import triangle_gains
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv

with job(snakemake) as (inputs, outputs, params):
    table = triangle_gains(read_csv(inputs.table2), read_csv(*inputs.per_order))
    paths = outputs.csv, outputs.md, outputs.tex, outputs.html
    write_table(table, TRIANGLE, *paths, note=params.lacking)
