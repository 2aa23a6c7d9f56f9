from pipeline.job import job
from shuffled_sgd.paper.report import beyond_captions
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.paper_captions import copies_note
from shuffled_sgd.paper.report.run_summaries import curves
from shuffled_sgd.paper.report.study_caption import edge_sentence, floor_sentence
from shuffled_sgd.paper.report.study_figure import study
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    curve = ["dataset", "loss", "step_rule", "scheme", "step", "at_edge"]
    table = curves(read_csv(*inputs.per_epoch), curve)
    write_csv(table, outputs.csv)
    # The gaps at the caps fall so little that the tuned step's axis would flatten them.
    save_figure(study(table, params.width, share_axes=False), outputs.pdf, outputs.png)
    write_caption(
        beyond_captions.SCHEMES,
        floor_sentence(table),
        edge_sentence(table),
        copies_note(table.dataset, params.copies),
        params.lacking,
        settings=beyond_captions.schemes_settings(table, **params.options),
        pdf=outputs.pdf,
        md=outputs.md,
        tex=outputs.tex,
    )
