from pipeline.job import job
from shuffled_sgd.paper.report.claims import claims
from shuffled_sgd.paper.report.columns import CLAIMS
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    tables = {name: read_csv(path) for name, path in inputs.items() if path}
    table = claims(published=params.published, **tables)
    write_csv(table, outputs.csv)
    write_table(table, CLAIMS, outputs.md, outputs.tex, outputs.html, note=params.lacking)
