from pipeline.job import job
from shuffled_sgd.paper.report import beyond_captions
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.constants_figures import growth
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.paper.report.summaries import square_ratios
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = square_ratios(read_csv(inputs.per_order))
    write_csv(table, outputs.csv)
    save_figure(growth(table, params.width), outputs.pdf, outputs.png)
    write_caption(
        beyond_captions.GROWTH,
        settings=beyond_captions.growth_settings(table, **params.options),
        pdf=outputs.pdf,
        md=outputs.md,
        tex=outputs.tex,
    )
