from job import job

from shuffled_sgd.report import run_figures, summaries
from shuffled_sgd.report.style import save_figure
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake):
    table = summaries.curves(
        read_csv(*snakemake.input), ["dataset", "loss", "step_rule", "scheme", "step"]
    )
    write_csv(table, snakemake.output.csv)
    save_figure(run_figures.schemes(table), snakemake.output.pdf, snakemake.output.png)
