import sys

from pipeline.job import job
from pipeline.tables import too_few_rows
from shuffled_sgd.paper.report.columns import NAMED_TABLE
from shuffled_sgd.paper.report.constants_figures import named_table
from shuffled_sgd.paper.report.style import save_figure
from shuffled_sgd.paper.report.summaries import case_ratios
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import read_csv

with job(snakemake) as (inputs, outputs, params):
    chunks = iter(inputs.chunks)
    samples, omitted = [], []
    for dataset, case, count in params.cases:
        if count and len(frame := read_csv(*(next(chunks) for _ in range(count)))):
            samples.append((case._asdict(), frame))
        else:
            omitted.append((dataset, case))
    if sentence := too_few_rows(omitted, len(params.cases)):
        print(f"{snakemake.wildcards.table}: {sentence}", file=sys.stderr)
    table = case_ratios(samples, params.permutations, params.copies)
    note = f"{sentence} {params.lacking}".strip()
    write_table(table, NAMED_TABLE, outputs.csv, outputs.md, outputs.tex, outputs.html, note=note)
    save_figure(named_table(table, params.width), outputs.pdf, outputs.png)
