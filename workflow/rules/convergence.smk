# Random reshuffling at the earlier step and at the larger ones: Figure 1.


rule run_step_rules:
    input:
        data="results/data/{dataset}.h5",
        constants="results/constants/{dataset}.csv",
    output:
        "results/runs/{dataset}/step_rules.csv",
    log:
        "logs/runs/{dataset}/step_rules.log",
    group:
        budget.group
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.of(budgets.experiment),
    params:
        labels=label_options,
        epochs=settings["figure1"]["epochs"],
        runs=settings["figure1"]["runs"],
        seed=SEED,
        code=code("run_step_rules"),
    script:
        "../../scripts/run_step_rules.py"


rule draw_figure1:
    input:
        each("results/runs/{dataset}/step_rules.csv", figure1_datasets),
    output:
        **figure("figure1", "Figure 1"),
    log:
        "logs/{run}/figure1.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        code=code("figure1"),
    script:
        "../../scripts/figure1.py"
