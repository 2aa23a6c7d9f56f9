from pathlib import Path

from pipeline.job import job
from shuffled_sgd.paper.experiments.provenance import provenance
from shuffled_sgd.paper.report.columns import PROVENANCE
from shuffled_sgd.paper.report.tables import write_table
from shuffled_sgd.tidy import write_csv

with job(snakemake) as (inputs, outputs, params):
    stores = [Path(path) for path in inputs.stores]
    table = provenance(stores, params.settings, params.release, params.numerical_code)
    write_csv(table, outputs.csv)
    write_table(table, PROVENANCE, outputs.md, outputs.tex, outputs.html, note=params.lacking)
