import sys
from pathlib import Path

from job import job, library

from pipeline import receipts
from shuffled_sgd.errors import InputError

with job(snakemake) as recipe:
    ingest, options = library(recipe["function"]), recipe["options"]
    paths, destination = [Path(path) for path in snakemake.input], Path(snakemake.output[0])
    try:
        notes = ingest(paths=paths, destination=destination, **options)
    except InputError:
        for path in snakemake.input:
            receipts.refuse(path, options["entry"])
        raise
    for note in notes:
        print(f"{snakemake.wildcards.dataset}: {note}", file=sys.stderr)
