from pipeline.job import job
from shuffled_sgd.paper.report.claims import claims
from shuffled_sgd.paper.report.columns import CLAIMS
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    tables = {name: read_csv(inputs[name]) for name in ("table2", "figure2", "growth")}
    figure1 = read_csv(inputs.figure1) if inputs.figure1 else None
    per_order = read_csv(*inputs.per_order)
    table = claims(params.published, **tables, per_order=per_order, figure1=figure1)
    table["seed"] = params.seed
    write_csv(table, outputs.csv)
    write_table(table, CLAIMS, outputs.md, outputs.tex, outputs.html, note=params.lacking)
