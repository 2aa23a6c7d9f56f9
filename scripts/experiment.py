from job import job, result

from shuffled_sgd.tidy import write_csv

with job(snakemake):
    frames, dataset = result(snakemake), snakemake.wildcards.get("dataset")
    if len(snakemake.output) == 1:
        frames = [frames]
    for frame, path in zip(frames, snakemake.output, strict=True):
        write_csv(frame, path, None if "dataset" in frame else dataset)
