from pathlib import Path

from pipeline.job import job
from pipeline.raw_files import record_origin
from shuffled_sgd.paper.catalogue import File
from shuffled_sgd.paper.download import fetch

with job(snakemake) as (inputs, outputs, params):
    raw, file = Path(outputs.raw), File(**params.file)
    raw.with_name(".keep").touch()  # or Snakemake removes the folder that an error names
    try:
        print(f"Fetched from {fetch(file, raw, params.mirror, params.offline)}")
    except BaseException:
        if raw.exists():  # the user has put it here meanwhile, and Snakemake is about to delete it
            raw.rename(f"{raw}.kept")
        raise
    record_origin(raw, file, Path(outputs.origin))
