# Cai, Lin and Diakonikolas (NeurIPS 2024), from the raw data to the tables and figures.
# workflow/pipeline/entries.py lists the experiments, tables and figures.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
ROOT = Path(workflow.basedir)


configfile: ROOT / "config.yaml"


if Path("config.yaml").is_file() and not ROOT.samefile("."):

    configfile: "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/setup.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/entries.smk"


rule all:
    default_target: True
    input:
        pipeline.files("paper"),


rule demo:
    input:
        pipeline.files("demo"),


for target in pipeline.targets:  # table2, figure1, beyond, ...

    rule:
        name:
            target
        input:
            pipeline.files("paper", target),
