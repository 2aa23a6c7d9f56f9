from pipeline.job import job
from shuffled_sgd.paper.report.columns import GUARANTEES
from shuffled_sgd.paper.report.run_summaries import guarantees
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = guarantees(read_csv(*inputs.per_epoch)).assign(seed=params.seed)
    write_csv(table, outputs.csv)
    write_table(table, GUARANTEES, outputs.md, outputs.tex, outputs.html, note=params.lacking)
