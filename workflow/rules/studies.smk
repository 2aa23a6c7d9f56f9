# The convergence experiments that the config describes under `studies`.


rule run_study:
    """A study's runs on one dataset, with one arrangement of the rows and one batch size."""
    input:
        store="results/data/{dataset}.h5",
        own_code=study_code,
        records=RECORDS_BEGAN,
    output:
        per_epoch="results/runs/{dataset}/studies/{study}/{rows}_b{batch_size}.csv",
    log:
        "logs/runs/{dataset}/studies/{study}/{rows}_b{batch_size}.log",
    benchmark:
        "logs/runs/{dataset}/studies/{study}/{rows}_b{batch_size}.tsv"
    wildcard_constraints:
        dataset=NAME,
        study=NAME,
        rows="[a-z]+",
        batch_size=NUMBER,
    priority: budgets.study.priority
    group:
        budgets.study.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.study.mem_mb,
        runtime=budgets.study.runtime,
    params:
        problem=lambda wildcards: settings.study_problem(wildcards.study, wildcards.dataset),
        design=lambda wildcards: settings.study(wildcards.study).design,
        upstream=data_version,
        own_code=own_code_hash,
        code=code_hash("run_study.py"),
    script:
        "../../scripts/run_study.py"


rule draw_study:
    """A study's figure, and the table of what it plots."""
    input:
        per_epoch=study_runs,
        settings="results/studies/{study}.config.yaml",
    output:
        csv="results/studies/{study}.csv",
        md="results/studies/{study}.md",
        pdf="results/studies/{study}.pdf",
        png=report(
            "results/studies/{study}.png",
            "../report/figure.rst",
            category="Studies",
            labels={"item": "{study}"},
        ),
    log:
        "logs/studies/{study}.log",
    wildcard_constraints:
        study=NAME,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        caption=caption("study"),
        lacking=lambda wildcards: left_out(settings.study(wildcards.study)),
        code=code_hash("study.py"),
    script:
        "../../scripts/study.py"
