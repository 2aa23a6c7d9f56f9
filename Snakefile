# Cai, Lin and Diakonikolas (NeurIPS 2024), from the raw data to the tables and figures.

from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
ROOT = Path(workflow.basedir)


configfile: ROOT / "config.yaml"


if Path("config.yaml").is_file() and not ROOT.samefile("."):

    configfile: "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/constants.smk"
include: "workflow/rules/gaussian.smk"
include: "workflow/rules/convergence.smk"
include: "workflow/rules/beyond.smk"
include: "workflow/rules/audit.smk"


localrules:
    fetch,


rule all:
    default_target: True
    input:
        lambda _: everything("paper"),


rule demo:
    input:
        lambda _: everything("demo"),


rule table2:
    input:
        "results/paper/table2.csv",


rule figure1:
    input:
        lambda _: figure1_files("paper"),


rule figure2:
    input:
        "results/paper/figure2.csv",


rule figure3:
    input:
        "results/paper/figure3.csv",


rule beyond:
    input:
        lambda _: beyond_files("paper"),
