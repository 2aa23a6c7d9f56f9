import sys
from pathlib import Path

from pipeline import receipts
from pipeline.job import job
from shuffled_sgd.errors import InputError
from shuffled_sgd.paper.ingest import ingest

with job(snakemake) as (inputs, outputs, params):
    name = snakemake.wildcards.dataset
    try:
        notes = ingest(name, params.entry, [Path(path) for path in inputs.raw], Path(outputs.store))
    except InputError:
        for path in inputs.raw:
            receipts.refuse(path, params.entry)  # so that the next run downloads it again
        raise
    for note in notes:
        print(f"{name}: {note}", file=sys.stderr)
