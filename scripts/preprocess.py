import sys
from pathlib import Path

from job import job, library

with job(snakemake) as entry:
    paths, destination = [Path(path) for path in snakemake.input], Path(snakemake.output[0])
    ingest = library(entry["function"])
    for note in ingest(paths=paths, destination=destination, **entry["options"]):
        print(f"{snakemake.wildcards.dataset}: {note}", file=sys.stderr)
