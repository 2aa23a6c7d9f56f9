# The convergence experiments that the config describes under `studies`.

IN_STUDY_FIGURE = report_item("Studies", "{study}")
IN_STUDY_SUMMARY = report_item("Studies", "{study}", "study.rst")


rule run_study:
    """A study's runs on one dataset, with one ridge, arrangement of the rows and batch size."""
    input:
        store="results/data/{dataset}.h5",
        own_code=study_code,
        records="results/.records",
    output:
        per_epoch="results/runs/{dataset}/studies/{study}/ridge{ridge}_{rows}_b{batch_size}.csv",
    log:
        "logs/runs/{dataset}/studies/{study}/ridge{ridge}_{rows}_b{batch_size}.log",
    benchmark:
        "logs/runs/{dataset}/studies/{study}/ridge{ridge}_{rows}_b{batch_size}.tsv"
    wildcard_constraints:
        dataset=NAME,
        study=NAME,
        ridge="[0-9.e+-]+",
        rows="[a-z]+",
        batch_size=NUMBER,
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.study.mem_mb,
        runtime=budgets.study.runtime,
    params:
        options=study_options,
        upstream=data_version,
        own_code=own_code_hash,
        code=code_hash("run_study.py"),
    script:
        "../../scripts/run_study.py"


rule draw_study:
    """A study's figure with its caption, the table of what it plots, and its summary."""
    input:
        per_epoch=study_runs,
        settings="results/studies/{study}.config.yaml",
    output:
        png=report("results/studies/{study}.png", **IN_STUDY_FIGURE),
        pdf=report("results/studies/{study}.pdf", **IN_STUDY_FIGURE),
        tex=report("results/studies/{study}.tex", **IN_STUDY_FIGURE),
        md=report("results/studies/{study}.md", **IN_STUDY_FIGURE),
        csv=report("results/studies/{study}.csv", **IN_STUDY_FIGURE),
        summary_html=report("results/studies/{study}_summary.html", **IN_STUDY_SUMMARY),
        summary_tex=report("results/studies/{study}_summary.tex", **IN_STUDY_SUMMARY),
        summary_md=report("results/studies/{study}_summary.md", **IN_STUDY_SUMMARY),
        summary_csv=report("results/studies/{study}_summary.csv", **IN_STUDY_SUMMARY),
    log:
        "logs/studies/{study}.log",
    wildcard_constraints:
        study=study_name_constraint(),
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        presentation=lambda wildcards: settings.study(wildcards.study).presentation,
        copies=settings.copies,
        lacking=lambda wildcards: left_out(settings.study(wildcards.study)),
        code=code_hash("study.py"),
    script:
        "../../scripts/study.py"
