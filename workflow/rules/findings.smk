# The report of a whole run. The wildcard `run` is paper or demo.


rule write_findings:
    """A short report of what the run found, with the figures in place."""
    input:
        table2="results/{run}/table2.csv",
        claims="results/{run}/claims.csv",
        triangle="results/{run}/beyond/triangle.csv",
        figure1=figure1_table,
        stability=stability_table,
        linked=lambda wildcards: all_files(wildcards.run),
        settings="results/{run}/config.yaml",
    output:
        md="results/{run}/README.md",
    log:
        "logs/{run}/findings.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        papers_datasets=list(settings.published),
        code=code_hash("findings.py"),
    script:
        "../../scripts/findings.py"
