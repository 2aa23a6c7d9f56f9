from pipeline.job import job
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.paper_captions import copies_note
from shuffled_sgd.paper.report.study_caption import (
    steps_sentence,
    study_description,
    study_note,
    study_settings,
)
from shuffled_sgd.paper.report.study_figure import study
from shuffled_sgd.paper.report.study_tables import study_curves, study_summary, write_summary
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    per_epoch = read_csv(*inputs.per_epoch)
    table, labels = study_curves(per_epoch), params.presentation["labels"]
    data_note = f"{copies_note(table.dataset, params.copies)} {params.lacking}"
    write_csv(table, outputs.csv)
    save_figure(study(table, params.width, **params.presentation), outputs.pdf, outputs.png)
    write_caption(
        study_description(table),
        study_note(table, labels),
        steps_sentence(table, labels),
        data_note,
        settings=study_settings(table, labels),
        pdf=outputs.pdf,
        md=outputs.md,
        tex=outputs.tex,
    )
    write_summary(
        study_summary(per_epoch),
        documents=[outputs.summary_md, outputs.summary_tex, outputs.summary_html],
        csv=outputs.summary_csv,
        note=data_note,
        **params.presentation,
    )
