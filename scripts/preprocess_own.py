import sys
from functools import partial
from pathlib import Path

from pipeline.job import job
from shuffled_sgd.paper.ingest import ingest
from shuffled_sgd.readers.formats import OPTIONS
from shuffled_sgd.readers.read import read_source

with job(snakemake) as (inputs, outputs, params):
    name, paths = snakemake.wildcards.dataset, [Path(path) for path in inputs.raw]
    options = {key: value for key, value in params.entry.items() if key in OPTIONS}
    if "labels_file" in params.entry:
        options["target"] = inputs.raw[1]
    read = partial(read_source, paths[0], **options)
    for note in ingest(name, params.entry, paths, Path(outputs.store), read):
        print(f"{name}: {note}", file=sys.stderr)
