# Every table and figure takes a file of its settings as an input. Before a rule here writes other
# settings, it moves the results of the earlier ones to results/superseded/.


rule record_settings:
    """The settings of all that is in results/paper/ or results/demo/."""
    input:
        records="results/.records",
    output:
        settings="results/{run}/config.yaml",
    log:
        "logs/{run}/config.log",
    wildcard_constraints:
        run=RUN,
    localrule: True
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        text=run_settings,
        stems=None,
    script:
        "../../scripts/settings.py"


rule record_study_settings:
    """The settings of a study."""
    input:
        records="results/.records",
    output:
        settings="results/studies/{study}.config.yaml",
    log:
        "logs/studies/{study}.config.log",
    wildcard_constraints:
        study=NAME,
    localrule: True
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        text=study_settings,
        stems=lambda wildcards: [wildcards.study, f"{wildcards.study}_summary"],
    script:
        "../../scripts/settings.py"


rule record_table_settings:
    """The settings of a named table."""
    input:
        records="results/.records",
    output:
        settings="results/tables/{table}.config.yaml",
    log:
        "logs/tables/{table}.config.log",
    wildcard_constraints:
        table=NAME,
    localrule: True
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        text=table_settings,
        stems=lambda wildcards: [wildcards.table, f"{wildcards.table}_figure"],
    script:
        "../../scripts/settings.py"
