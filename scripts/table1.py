from pipeline.job import job
from shuffled_sgd.paper.report.columns import TABLE1
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = read_csv(*inputs.complexities)
    write_csv(table, outputs.csv)
    write_table(table, TABLE1, outputs.md, outputs.tex, outputs.html, note=params.lacking)
