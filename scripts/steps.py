from pipeline.job import job
from shuffled_sgd.paper.report import beyond_captions
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.paper_captions import copies_note
from shuffled_sgd.paper.report.run_figures import steps
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = read_csv(*inputs.per_step)
    write_csv(table, outputs.csv)
    save_figure(steps(table, params.width), outputs.pdf, outputs.png)
    write_caption(
        beyond_captions.STEPS,
        copies_note(table.dataset, params.copies),
        params.lacking,
        settings=beyond_captions.sampled_steps_settings(table, **params.options),
        pdf=outputs.pdf,
        md=outputs.md,
        tex=outputs.tex,
    )
