from pipeline.job import job
from shuffled_sgd.atomic import atomic
from shuffled_sgd.paper.report.findings import RunTables, findings
from shuffled_sgd.tidy import read_csv


def read_if_any(path):
    """None for a figure that was skipped, or that no dataset had suitable labels for."""
    return table if path and len(table := read_csv(path)) else None


with job(snakemake) as (inputs, outputs, params):
    tables = RunTables(
        table2=read_csv(inputs.table2),
        claims=read_csv(inputs.claims),
        triangle=read_csv(inputs.triangle),
        figure1=read_if_any(inputs.figure1),
        stability=read_if_any(inputs.stability),
    )
    with atomic(outputs.md) as partial:
        partial.write_text(findings(tables, params.papers_datasets), encoding="utf-8")
