from pipeline.job import job
from shuffled_sgd.paper.report import beyond_captions
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.columns import ORDERS
from shuffled_sgd.paper.report.constants_figures import orders
from shuffled_sgd.paper.report.paper_captions import copies_note
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = read_csv(*inputs.ranges)
    note = f"{copies_note(table.dataset, params.copies)} {params.lacking}".strip()
    write_csv(table, outputs.csv)
    write_table(table, ORDERS, outputs.md, outputs.tex, outputs.html, note=note)
    save_figure(orders(table, params.width), outputs.pdf, outputs.png)
    write_caption(
        beyond_captions.ORDERS,
        note,
        settings=beyond_captions.constants_settings(table),
        pdf=outputs.pdf,
        md=outputs.figure_md,
        tex=outputs.figure_tex,
    )
