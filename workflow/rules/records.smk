# Results are made again if Snakemake's records of them are lost. pipeline/records.py says how.


# The experiments cannot take the local file itself: on a cluster without a shared disk, Snakemake
# runs every job that has a local input on the login node.
rule name_records:
    """Note in results/ which of Snakemake's records the results belong to."""
    input:
        marker=local(records.MARKER),
    output:
        records="results/.records",
    log:
        "logs/name_records.log",
    localrule: True
    conda:
        "../../envs/shuffled-sgd.yaml"
    shell:
        "cp {input.marker:q} {output.records:q} 2> {log:q}"


# A rule's paths start with an importing workflow's prefix, or with a storage provider's folder.
START = rules.name_records.output.records.removesuffix("results/.records")
IN_STORAGE = START.startswith(".snakemake/") if IMPORTED else bool(START)
PREFIX = "" if IN_STORAGE else START

records.update_marker(None if IN_STORAGE else Path(PREFIX, "results/.records"))
