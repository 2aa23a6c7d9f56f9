# Runs of shuffled SGD on each dataset.


rule run_figure1:
    """Figure 1's runs: random reshuffling at the earlier theory's step and at the paper's two."""
    input:
        store="results/data/{dataset}.h5",
        per_order="results/constants/{dataset}.csv",
        records="results/.records",
    output:
        per_epoch="results/runs/{dataset}/figure1.csv",
    log:
        "logs/runs/{dataset}/figure1.log",
    benchmark:
        "logs/runs/{dataset}/figure1.tsv"
    wildcard_constraints:
        dataset=NAME,
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.training.mem_mb,
        runtime=budgets.training.runtime,
    params:
        problem=lambda wildcards: settings.problem(wildcards.dataset),
        options={
            "steps": ["prior", "sampled", "paper"],
            "epochs": settings["figure1"]["epochs"],
            "runs": settings["figure1"]["runs"],
            "seed": settings["seed"],
        },
        upstream=constants_version,
        code=code_hash("run_figure1.py"),
    script:
        "../../scripts/run_figure1.py"


rule run_triangle:
    """Figure 1's runs once more, at the triangle cap: proved for every order, and sampled."""
    input:
        store="results/data/{dataset}.h5",
        per_order="results/constants/{dataset}.csv",
        records="results/.records",
    output:
        per_epoch="results/runs/{dataset}/triangle.csv",
    log:
        "logs/runs/{dataset}/triangle.log",
    benchmark:
        "logs/runs/{dataset}/triangle.tsv"
    wildcard_constraints:
        dataset=NAME,
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.training.mem_mb,
        runtime=budgets.training.runtime,
    params:
        problem=lambda wildcards: settings.problem(wildcards.dataset),
        options={
            "steps": ["triangle-guaranteed", "triangle"],
            "epochs": settings["figure1"]["epochs"],
            "runs": settings["figure1"]["runs"],
            "seed": settings["seed"],
        },
        upstream=constants_version,
        code=code_hash("run_figure1.py"),
    script:
        "../../scripts/run_figure1.py"


rule run_schemes:
    """Runs of six schemes, each at the step that its theorem allows and at a tuned one."""
    input:
        store="results/data/{dataset}.h5",
        per_order="results/constants/{dataset}.csv",
        records="results/.records",
    output:
        per_epoch="results/runs/{dataset}/schemes.csv",
    log:
        "logs/runs/{dataset}/schemes.log",
    benchmark:
        "logs/runs/{dataset}/schemes.tsv"
    wildcard_constraints:
        dataset=NAME,
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.training.mem_mb,
        runtime=budgets.training.runtime,
    params:
        problem=lambda wildcards: settings.problem(wildcards.dataset),
        options={
            "schemes": ["rr", "so", "iid", "ig_given", "ig_best", "ig_worst"],
            "steps": ["cap", "tuned"],
            "epochs": settings["beyond"]["epochs"],
            "runs": settings["beyond"]["runs"],
            "seed": settings["seed"],
        },
        upstream=constants_version,
        code=code_hash("run_schemes.py"),
    script:
        "../../scripts/run_schemes.py"


rule run_steps:
    """Runs of random reshuffling at each of many constant steps."""
    input:
        store="results/data/{dataset}.h5",
        per_order="results/constants/{dataset}.csv",
        records="results/.records",
    output:
        per_step="results/runs/{dataset}/steps.csv",
    log:
        "logs/runs/{dataset}/steps.log",
    benchmark:
        "logs/runs/{dataset}/steps.tsv"
    wildcard_constraints:
        dataset=NAME,
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.training.mem_mb,
        runtime=budgets.training.runtime,
    params:
        problem=lambda wildcards: settings.problem(wildcards.dataset),
        options={
            "epochs": settings["beyond"]["epochs"],
            "runs": settings["beyond"]["runs"],
            "seed": settings["seed"],
        },
        upstream=constants_version,
        code=code_hash("run_steps.py"),
    script:
        "../../scripts/run_steps.py"


rule run_stability:
    """The divergence step, the best step and the theorems' caps, at each batch size."""
    input:
        store="results/data/{dataset}.h5",
        records="results/.records",
    output:
        steps="results/runs/{dataset}/stability.csv",
    log:
        "logs/runs/{dataset}/stability.log",
    benchmark:
        "logs/runs/{dataset}/stability.tsv"
    wildcard_constraints:
        dataset=NAME,
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.training.mem_mb,
        runtime=budgets.training.runtime,
    params:
        options=lambda wildcards: {
            "positive": settings.problem(wildcards.dataset)["positive"],
            "rows": settings["beyond"]["stability_rows"].get(wildcards.dataset),
            "epochs": settings["beyond"]["epochs"],
            "permutations": settings["beyond"]["permutations"],
            "seed": settings["seed"],
        },
        upstream=data_version,
        code=code_hash("run_stability.py"),
    script:
        "../../scripts/run_stability.py"


rule run_theorems:
    """Each theorem's bound beside runs at its step, and the work that it needs for a gap of ε."""
    input:
        store="results/data/{dataset}.h5",
        records="results/.records",
    output:
        per_epoch="results/runs/{dataset}/bounds_{loss}.csv",
        complexities="results/runs/{dataset}/complexities_{loss}.csv",
    log:
        "logs/runs/{dataset}/bounds_{loss}.log",
    benchmark:
        "logs/runs/{dataset}/bounds_{loss}.tsv"
    wildcard_constraints:
        dataset=NAME,
        loss="[a-z_]+",
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.training.mem_mb,
        runtime=budgets.training.runtime,
    params:
        problem=lambda wildcards: settings.problem(wildcards.dataset, wildcards.loss),
        options={
            "batch_size": settings["beyond"]["batch_size"],
            "epsilon": settings["beyond"]["epsilon"],
            "epochs": settings["beyond"]["epochs"],
            "runs": settings["beyond"]["runs"],
            "seed": settings["seed"],
        },
        upstream=data_version,
        code=code_hash("run_theorems.py"),
    script:
        "../../scripts/run_theorems.py"


rule run_proved_gap:
    """A run with the automatic step and its proved gap, and runs at two steps from theory."""
    input:
        store="results/data/{dataset}.h5",
        records="results/.records",
    output:
        per_epoch="results/runs/{dataset}/proved_gap.csv",
    log:
        "logs/runs/{dataset}/proved_gap.log",
    benchmark:
        "logs/runs/{dataset}/proved_gap.tsv"
    wildcard_constraints:
        dataset=NAME,
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.training.mem_mb,
        runtime=budgets.training.runtime,
    params:
        problem=lambda wildcards: settings.problem(wildcards.dataset),
        options={
            "epochs": settings["beyond"]["epochs"],
            "seed": settings["seed"],
        },
        upstream=data_version,
        code=code_hash("run_proved_gap.py"),
    script:
        "../../scripts/run_proved_gap.py"
