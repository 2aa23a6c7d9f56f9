from pipeline.job import job
from shuffled_sgd.paper.report import beyond_captions
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.paper_captions import copies_note
from shuffled_sgd.paper.report.run_summaries import curves
from shuffled_sgd.paper.report.study_figure import study
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    per_epoch = read_csv(*inputs.figure1, *inputs.triangle)
    table = curves(per_epoch, ["dataset", "loss", "step_rule", "step"])
    write_csv(table, outputs.csv)
    save_figure(study(table, params.width), outputs.pdf, outputs.png)
    write_caption(
        beyond_captions.TRIANGLE,
        copies_note(table.dataset, params.copies),
        params.lacking,
        settings=beyond_captions.sampled_steps_settings(table, **params.options),
        pdf=outputs.pdf,
        md=outputs.md,
        tex=outputs.tex,
    )
