# Experiments that the paper does not have.


rule measure_orders:
    input:
        data="results/data/{dataset}.h5",
        constants="results/constants/{dataset}.csv",
    output:
        orders="results/orders/{dataset}/range.csv",
        batches="results/orders/{dataset}/batches.csv",
    log:
        "logs/orders/{dataset}.log",
    group:
        budget.group
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.of(budgets.experiment),
    params:
        permutations=BEYOND["permutations"],
        seed=SEED,
        code=code("measure_orders"),
    script:
        "../../scripts/measure_orders.py"


rule write_orders:
    input:
        each("results/orders/{dataset}/range.csv", constants_datasets),
    output:
        **(
            table("beyond/orders", "Range over orders (table)")
            | figure("beyond/orders", "Range over orders")
        ),
    log:
        "logs/{run}/orders.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        code=code("orders"),
    script:
        "../../scripts/orders.py"


rule draw_batches:
    input:
        each("results/orders/{dataset}/batches.csv", constants_datasets),
    output:
        **figure("beyond/batches", "Batch size"),
    log:
        "logs/{run}/batches.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        code=code("batches"),
    script:
        "../../scripts/batches.py"


rule run_schemes_and_steps:
    input:
        data="results/data/{dataset}.h5",
        constants="results/constants/{dataset}.csv",
    output:
        schemes="results/runs/{dataset}/schemes.csv",
        steps="results/runs/{dataset}/steps.csv",
    log:
        "logs/runs/{dataset}/schemes_and_steps.log",
    group:
        budget.group
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.of(budgets.experiment),
    params:
        labels=label_options,
        epochs=BEYOND["epochs"],
        runs=BEYOND["runs"],
        seed=SEED,
        code=code("run_schemes_and_steps"),
    script:
        "../../scripts/run_schemes_and_steps.py"


rule draw_schemes:
    input:
        each("results/runs/{dataset}/schemes.csv", convergence_datasets),
    output:
        **figure("beyond/schemes", "Schemes"),
    log:
        "logs/{run}/schemes.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        code=code("schemes"),
    script:
        "../../scripts/schemes.py"


rule draw_steps:
    input:
        each("results/runs/{dataset}/steps.csv", convergence_datasets),
    output:
        **figure("beyond/steps", "Step sizes"),
    log:
        "logs/{run}/steps.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        code=code("steps"),
    script:
        "../../scripts/steps.py"


rule run_theorems:
    input:
        data="results/data/{dataset}.h5",
    output:
        bounds="results/runs/{dataset}/bounds_{loss}.csv",
        complexities="results/runs/{dataset}/complexities_{loss}.csv",
    log:
        "logs/runs/{dataset}/theorems_{loss}.log",
    group:
        budget.group
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.of(budgets.experiment),
    params:
        labels=label_options,
        batch_size=BEYOND["batch_size"],
        epsilon=BEYOND["epsilon"],
        epochs=BEYOND["epochs"],
        runs=BEYOND["runs"],
        seed=SEED,
        code=code("run_theorems"),
    script:
        "../../scripts/run_theorems.py"


rule write_table1:
    input:
        each_problem("results/runs/{dataset}/complexities_{loss}.csv"),
    output:
        **table("beyond/table1", "Table 1 in numbers"),
    log:
        "logs/{run}/table1.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        code=code("table1"),
    script:
        "../../scripts/table1.py"


rule draw_bounds:
    input:
        each_problem("results/runs/{dataset}/bounds_{loss}.csv"),
    output:
        **figure("beyond/bounds", "Bounds and gaps"),
    log:
        "logs/{run}/bounds.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        code=code("bounds"),
    script:
        "../../scripts/bounds.py"
