from job import job, library, result

from shuffled_sgd.report.tables import write_table
from shuffled_sgd.tidy import write_csv

with job(snakemake) as item:
    frame, output = result(snakemake), snakemake.output
    write_csv(frame, output.csv)
    if item["table"]:
        write_table(frame, library(item["table"]), output.md, output.tex, output.html)
    if item["figure"]:
        draw = library(item["figure"])
        from shuffled_sgd.report.style import save_figure  # a table need not load Matplotlib

        save_figure(draw(frame, **item["figure_options"]), output.pdf, output.png)
