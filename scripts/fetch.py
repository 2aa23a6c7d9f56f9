import sys
from pathlib import Path

from pipeline.job import job
from pipeline.origins import record_origin
from shuffled_sgd.paper.catalogue import File
from shuffled_sgd.paper.download import fetch

with job(snakemake) as (inputs, outputs, params):
    raw, file = Path(outputs.raw), File(**params.file)
    raw.with_name(".keep").touch()  # or Snakemake removes the folder that an error names
    is_absent = not raw.exists()  # the user may have put it here since the run began
    try:
        if is_absent:
            print(f"Fetched from {fetch(file, raw, params.mirror, params.offline)}")
        record_origin(raw, file, Path(outputs.origin), downloaded=is_absent)
    except BaseException:
        if raw.exists():  # Snakemake is about to delete the outputs of this failed job
            kept = raw.rename(f"{raw}.kept")
            print(f"{kept} is saved from deletion. To use it, name it {raw}.", file=sys.stderr)
        raise
