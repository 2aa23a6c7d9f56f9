# Cai, Lin and Diakonikolas (NeurIPS 2024), from the raw data to the tables and figures.
# docs/pipeline.md has a table of the rules, and shows how another workflow imports them.

from copy import deepcopy
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")
ROOT = Path(str(workflow.current_basedir))
IMPORTED = not ROOT.samefile(workflow.basedir)
GIVEN = deepcopy(config)  # by --config and --configfile


configfile: ROOT / "config.yaml"


if Path("config.yaml").is_file() and not ROOT.samefile(".") and not IMPORTED:

    configfile: "config.yaml"


report: "workflow/report/workflow.rst"


include: "workflow/rules/common.smk"
include: "workflow/rules/versions.smk"
include: "workflow/rules/captions.smk"
include: "workflow/rules/targets.smk"
include: "workflow/rules/study_files.smk"
include: "workflow/rules/records.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/constants.smk"
include: "workflow/rules/gaussian.smk"
include: "workflow/rules/settings.smk"
include: "workflow/rules/convergence.smk"
include: "workflow/rules/studies.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/paper.smk"
include: "workflow/rules/beyond.smk"
include: "workflow/rules/findings.smk"


rule all:
    """Every table and figure, in results/paper/, and every study and named table."""
    input:
        "results/paper/README.md",
        lambda _: all_files("paper"),
        lambda _: study_files(),
        lambda _: named_table_files(),


rule demo:
    """The same tables and figures on data that needs no download, in results/demo/."""
    input:
        "results/demo/README.md",
        lambda _: all_files("demo"),


rule table2:
    """The paper's Table 2."""
    input:
        table_files("results/paper/table2"),


rule figure1:
    """The paper's Figure 1."""
    input:
        lambda _: figure1_files("paper"),


rule figure2:
    """The paper's Figure 2."""
    input:
        figure_files("results/paper/figure2"),


rule figure3:
    """The paper's Figure 3."""
    input:
        figure_files("results/paper/figure3"),


rule beyond:
    """The tables and figures that the paper does not have."""
    input:
        lambda _: beyond_files("paper"),


rule studies:
    """Every study of the config."""
    input:
        lambda _: study_files(),


rule tables:
    """Every named table of the config."""
    input:
        lambda _: named_table_files(),
