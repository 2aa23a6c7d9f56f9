from pipeline.job import job
from shuffled_sgd.paper.report import beyond_captions
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.columns import STABILITY
from shuffled_sgd.paper.report.paper_captions import copies_note
from shuffled_sgd.paper.report.stability import (
    stability,
    stability_summary,
    subsets_note,
    with_ratios,
)
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = with_ratios(read_csv(*inputs.steps))
    notes = [subsets_note(table), copies_note(table.dataset, params.copies), params.lacking]
    note = " ".join(filter(None, notes))
    write_csv(table, outputs.csv)
    paths = outputs.md, outputs.tex, outputs.html
    epochs = f"Epochs of the sweep: {params.options['epochs']}."
    write_table(stability_summary(table), STABILITY, *paths, note=f"{epochs} {note}")
    save_figure(stability(table, params.width), outputs.pdf, outputs.png)
    write_caption(
        beyond_captions.STABILITY,
        note,
        settings=beyond_captions.stability_settings(table, **params.options),
        pdf=outputs.pdf,
        md=outputs.figure_md,
        tex=outputs.figure_tex,
    )
