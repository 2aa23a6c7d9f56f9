from pipeline.job import job
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.constants_figures import figure2
from shuffled_sgd.paper.report.paper_captions import FIGURE2, figure2_settings
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.paper.report.summaries import batch_ratios
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = batch_ratios(read_csv(*inputs.per_order))
    write_csv(table, outputs.csv)
    save_figure(figure2(table, params.width), outputs.pdf, outputs.png)
    settings = figure2_settings(table, **params.options)
    write_caption(FIGURE2, settings=settings, pdf=outputs.pdf, md=outputs.md, tex=outputs.tex)
