from pathlib import Path

from job import job, library

with job(snakemake):
    fetch = library("data.download.fetch")
    params, path = snakemake.params, Path(snakemake.output[0])
    path.with_name(".keep").touch()  # or Snakemake removes the folder that an error names
    print(f"Fetched from {fetch(params.file, path, params.mirror, params.offline)}")
