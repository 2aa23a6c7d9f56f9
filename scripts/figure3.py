from job import job

from shuffled_sgd.report import constants_figures, summaries
from shuffled_sgd.report.style import save_figure
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake):
    table = summaries.histograms(read_csv(*snakemake.input))
    write_csv(table, snakemake.output.csv)
    save_figure(constants_figures.figure3(table), snakemake.output.pdf, snakemake.output.png)
