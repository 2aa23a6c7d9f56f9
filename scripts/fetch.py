from pathlib import Path

from pipeline import receipts
from pipeline.job import job
from shuffled_sgd.paper.catalogue import File
from shuffled_sgd.paper.download import fetch

with job(snakemake) as (inputs, outputs, params):
    raw = Path(outputs.raw)
    raw.with_name(".keep").touch()  # or Snakemake removes the folder that an error names
    if not raw.exists():
        receipts.discard(outputs.raw)  # if this download fails, a copy put here is the user's own
    print(f"Fetched from {fetch(File(*params.download), raw, params.mirror, params.offline)}")
