# Table 2 for other settings, as the config describes them under `tables`.

IN_NAMED_TABLE = report_item("Named tables", "{table}", "named_table.rst")
IN_NAMED_FIGURE = report_item("Named tables", "{table}")


rule write_named_table:
    """A named table: L_max over the mean of each constant, as a table and a figure."""
    input:
        chunks=lambda wildcards: [file for _, _, files in table_cases(wildcards) for file in files],
        settings="results/tables/{table}.config.yaml",
    output:
        html=report("results/tables/{table}.html", **IN_NAMED_TABLE),
        tex=report("results/tables/{table}.tex", **IN_NAMED_TABLE),
        md=report("results/tables/{table}.md", **IN_NAMED_TABLE),
        csv=report("results/tables/{table}.csv", **IN_NAMED_TABLE),
        png=report("results/tables/{table}.png", **IN_NAMED_FIGURE),
        pdf=report("results/tables/{table}.pdf", **IN_NAMED_FIGURE),
        figure_tex=report("results/tables/{table}_figure.tex", **IN_NAMED_FIGURE),
        figure_md=report("results/tables/{table}_figure.md", **IN_NAMED_FIGURE),
    log:
        "logs/tables/{table}.log",
    wildcard_constraints:
        table=NAME,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        cases=lambda wildcards: [
            {"dataset": dataset, "case": case.name, "chunks": len(files)}
            for dataset, case, files in table_cases(wildcards)
        ],
        permutations=lambda wildcards: settings.table(wildcards.table)["permutations"],
        copies=settings.copies,
        lacking=lambda wildcards: left_out(settings.table(wildcards.table)),
        width=settings["figure_width"],
        code=code_hash("named_table.py"),
    script:
        "../../scripts/named_table.py"
