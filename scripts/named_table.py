import sys

from pipeline.job import job
from pipeline.tables import Case, too_few_rows
from shuffled_sgd.paper.report import paper_captions
from shuffled_sgd.paper.report.captions import write_caption
from shuffled_sgd.paper.report.columns import NAMED_TABLE
from shuffled_sgd.paper.report.constants_figures import named_table
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.paper.report.summaries import case_ratios
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv

with job(snakemake) as (inputs, outputs, params):
    # The inputs are the chunks of each case in turn. A case with too few rows has no orders.
    chunks = iter(inputs.chunks)
    samples, omitted = [], []
    for entry in params.cases:
        case = Case.named(entry["case"])
        files = [next(chunks) for _ in range(entry["chunks"])]
        if files and len(per_order := read_csv(*files)):
            samples.append((case._asdict(), per_order))
        else:
            omitted.append((entry["dataset"], case))
    if omission := too_few_rows(omitted, len(params.cases)):
        print(f"{snakemake.wildcards.table}: {omission}", file=sys.stderr)

    table = case_ratios(samples, params.permutations, params.copies)
    note = f"{omission} {params.lacking} {paper_captions.NAMED_TABLE_NOTE}"
    write_table(table, NAMED_TABLE, outputs.csv, outputs.md, outputs.tex, outputs.html, note=note)
    save_figure(named_table(table, params.width), outputs.pdf, outputs.png)
    write_caption(
        paper_captions.NAMED_TABLE_FIGURE,
        paper_captions.copies_note(table.dataset, params.copies),
        omission,
        params.lacking,
        settings=paper_captions.named_table_settings(table),
        pdf=outputs.pdf,
        md=outputs.figure_md,
        tex=outputs.figure_tex,
    )
