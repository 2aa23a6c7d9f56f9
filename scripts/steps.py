from job import job

from shuffled_sgd.report import run_figures
from shuffled_sgd.report.style import save_figure
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake):
    table = read_csv(*snakemake.input)
    write_csv(table, snakemake.output.csv)
    save_figure(run_figures.steps(table), snakemake.output.pdf, snakemake.output.png)
