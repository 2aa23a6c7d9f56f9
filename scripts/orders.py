from job import job

from shuffled_sgd.report import columns, constants_figures
from shuffled_sgd.report.style import save_figure
from shuffled_sgd.report.tables import write_table
from shuffled_sgd.tidy import read_csv

with job(snakemake):
    table, output = read_csv(*snakemake.input), snakemake.output
    write_table(table, columns.ORDERS, output.csv, output.md, output.tex, output.html)
    save_figure(constants_figures.orders(table), output.pdf, output.png)
