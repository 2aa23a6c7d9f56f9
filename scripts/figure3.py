from pipeline.job import job
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.constants_figures import figure3
from shuffled_sgd.paper.report.paper_captions import FIGURE3, copies_note, figure3_settings
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.paper.report.summaries import histograms
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    per_order = read_csv(*inputs.per_order)
    table = histograms(per_order, params.copies)
    write_csv(table, outputs.csv)
    save_figure(figure3(table, params.width), outputs.pdf, outputs.png)
    write_caption(
        FIGURE3,
        copies_note(table.dataset, params.copies),
        params.lacking,
        settings=figure3_settings(per_order),
        pdf=outputs.pdf,
        md=outputs.md,
        tex=outputs.tex,
    )
