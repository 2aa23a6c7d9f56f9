from pipeline.job import job
from shuffled_sgd.paper.report.columns import ORDERS
from shuffled_sgd.paper.report.constants_figures import orders
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = read_csv(*inputs.ranges)
    write_csv(table, outputs.csv)
    write_table(table, ORDERS, outputs.md, outputs.tex, outputs.html, note=params.lacking)
    save_figure(orders(table, params.width), outputs.pdf, outputs.png)
