# The smoothness constants of each dataset, over many orders of its rows.


rule constants_chunk:
    """The constants for one chunk of a dataset's random orders, for Table 2 or a named table."""
    input:
        store="results/data/{dataset}.h5",
        records="results/.records",
    output:
        chunk="results/chunks/{dataset}/{case}_{first}-{stop}.csv",
    log:
        "logs/constants_chunk/{dataset}/{case}_{first}-{stop}.log",
    benchmark:
        "logs/constants_chunk/{dataset}/{case}_{first}-{stop}.tsv"
    wildcard_constraints:
        dataset=NAME,
        case="([a-z0-9_-]+_)?seed[0-9]+",
        first=NUMBER,
        stop=NUMBER,
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    threads: budgets.chunk.threads
    resources:
        mem_mb=budgets.chunk.mem_mb,
        runtime=budgets.chunk.runtime,
    params:
        upstream=data_version,
        code=code_hash("constants_chunk.py"),
    script:
        "../../scripts/constants_chunk.py"


rule constants:
    """Join a dataset's chunks into one table, with a row for each order."""
    input:
        chunks=chunk_tables,
    output:
        per_order="results/constants/{dataset}.csv",
    log:
        "logs/constants/{dataset}.log",
    benchmark:
        "logs/constants/{dataset}.tsv"
    wildcard_constraints:
        dataset=NAME,
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.join.mem_mb,
        runtime=budgets.join.runtime,
    params:
        permutations=lambda wildcards: settings.permutations(wildcards.dataset),
        upstream=constants_version,
        code=code_hash("constants.py"),
    script:
        "../../scripts/constants.py"


rule measure_orders:
    """The range of L̂ over all orders, and both constants at each batch size."""
    input:
        store="results/data/{dataset}.h5",
        per_order="results/constants/{dataset}.csv",
        records="results/.records",
    output:
        range="results/orders/{dataset}/range.csv",
        batches="results/orders/{dataset}/batches.csv",
    log:
        "logs/orders/{dataset}/range.log",
    benchmark:
        "logs/orders/{dataset}/range.tsv"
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
        options={
            "permutations": settings["beyond"]["permutations"],
            "seed": settings["seed"],
        },
        upstream=constants_version,
        code=code_hash("measure_orders.py"),
    script:
        "../../scripts/measure_orders.py"
