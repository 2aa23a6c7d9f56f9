# Table 2 for other settings, as the config describes them under `tables`.


rule write_named_table:
    """A named table: L_max over the mean of each constant, as a table and a figure."""
    input:
        chunks=lambda wildcards: [file for *_, files in table_cases(wildcards) for file in files],
        settings="results/tables/{table}.config.yaml",
    output:
        csv="results/tables/{table}.csv",
        md="results/tables/{table}.md",
        tex="results/tables/{table}.tex",
        html=report(
            "results/tables/{table}.html",
            "../report/named_table.rst",
            category="Named tables",
            labels={"item": "{table} (table)"},
        ),
        pdf="results/tables/{table}.pdf",
        png=report(
            "results/tables/{table}.png",
            "../report/named_table.rst",
            category="Named tables",
            labels={"item": "{table}"},
        ),
    log:
        "logs/tables/{table}.log",
    wildcard_constraints:
        table=NAME,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        cases=lambda wildcards: [(*case, len(files)) for *case, files in table_cases(wildcards)],
        permutations=lambda wildcards: settings.table(wildcards.table)["permutations"],
        copies=settings.copies,
        lacking=lambda wildcards: left_out(settings.table(wildcards.table)),
        width=settings["figure_width"],
        code=code_hash("named_table.py"),
    script:
        "../../scripts/named_table.py"
