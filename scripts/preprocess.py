import sys
from pathlib import Path

from pipeline.job import job
from shuffled_sgd.paper.ingest import ingest

with job(snakemake) as (inputs, outputs, params):
    name = snakemake.wildcards.dataset
    notes = ingest(name, params.entry, [Path(path) for path in inputs.raw], Path(outputs.store))
    for note in notes:
        print(f"{name}: {note}", file=sys.stderr)
