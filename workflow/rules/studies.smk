# The convergence experiments that the config describes under `studies`.


rule run_study:
    """A study's runs on one dataset, with one arrangement of the rows and one batch size."""
    input:
        store="results/data/{dataset}.h5",
        own_code=study_code,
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
        code=lambda _, input: code_hash("run_study.py", input.own_code),
    script:
        "../../scripts/run_study.py"


rule draw_study:
    """A study's figure, and the table of what it plots."""
    input:
        per_epoch=study_runs,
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
    benchmark:
        "logs/studies/{study}.tsv"
    wildcard_constraints:
        study=NAME,
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.summary.mem_mb,
        runtime=budgets.summary.runtime,
    params:
        width=settings["figure_width"],
        caption=caption("study"),
        lacking=lambda wildcards: left_out(settings.study(wildcards.study)),
        code=code_hash("study.py"),
    script:
        "../../scripts/study.py"
