from pipeline.job import job
from shuffled_sgd.paper.report.run_summaries import curves
from shuffled_sgd.paper.report.study_caption import study_note
from shuffled_sgd.paper.report.study_figure import study
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.paper.report.tables import write_caption
from shuffled_sgd.tidy import read_csv, write_csv

with job(snakemake) as (inputs, outputs, params):
    table = curves(read_csv(*inputs.papers, *inputs.ours), ["dataset", "loss", "step_rule", "step"])
    write_csv(table, outputs.csv)
    save_figure(study(table, params.width), outputs.pdf, outputs.png)
    write_caption(outputs.md, params.caption, study_note(table), params.lacking)
