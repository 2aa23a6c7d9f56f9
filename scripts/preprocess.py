import sys
from pathlib import Path

from job import job

from shuffled_sgd.data.ingest import ingest

with job(snakemake):
    paths = [Path(path) for path in snakemake.input]
    for note in ingest(
        snakemake.wildcards.dataset, snakemake.params.entry, paths, Path(snakemake.output[0])
    ):
        print(f"{snakemake.wildcards.dataset}: {note}", file=sys.stderr)
