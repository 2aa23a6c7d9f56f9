from pipeline.job import job
from shuffled_sgd.paper.report.columns import TABLE2
from shuffled_sgd.paper.report.paper_captions import TABLE2_NOTE
from shuffled_sgd.paper.report.summaries import ratios
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = ratios(read_csv(*inputs.per_order), params.published, params.copies)
    write_csv(table, outputs.csv)
    note = f"{TABLE2_NOTE} {params.lacking}"
    write_table(table, TABLE2, outputs.md, outputs.tex, outputs.html, note=note)
