import sys
from pathlib import Path

from pipeline.job import job
from pipeline.superseded import record_settings

with job(snakemake) as (inputs, outputs, params):
    path = Path(outputs.settings)
    files = [file for file in path.parent.rglob("[!.]*") if file.is_file()]
    results = [file for file in files if params.stems is None or file.stem in params.stems]
    if folder := record_settings(params.text, path, results):
        message = f"Results of other settings, data or code moved from {path.parent}/ to {folder}/."
        print(message, file=sys.stderr)
