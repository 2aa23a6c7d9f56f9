from pipeline.job import job
from shuffled_sgd.paper.report import beyond_captions
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.paper_captions import copies_note
from shuffled_sgd.paper.report.run_figures import bounds
from shuffled_sgd.paper.report.run_summaries import bound_curves
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = bound_curves(read_csv(*inputs.per_epoch))
    write_csv(table, outputs.csv)
    save_figure(bounds(table, params.width), outputs.pdf, outputs.png)
    write_caption(
        beyond_captions.BOUNDS,
        copies_note(table.dataset, params.copies),
        params.lacking,
        settings=beyond_captions.run_settings(table, **params.options),
        pdf=outputs.pdf,
        md=outputs.md,
        tex=outputs.tex,
    )
