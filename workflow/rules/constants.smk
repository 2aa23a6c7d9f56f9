# The constants of many orders, in chunks: Table 2 and Figure 3.


rule constants_chunk:
    input:
        data="results/data/{dataset}.h5",
    output:
        "results/chunks/{dataset}/seed{seed}_{first}-{stop}.csv",
    log:
        "logs/constants_chunk/{dataset}/seed{seed}_{first}-{stop}.log",
    group:
        budget.group
    conda:
        ENVIRONMENT
    threads: budget.chunk_threads
    resources:
        **budget.of(budgets.constants),
    params:
        code=code("constants_chunk"),
    script:
        "../../scripts/constants_chunk.py"


rule constants:
    input:
        chunk_files,
    output:
        "results/constants/{dataset}.csv",
    log:
        "logs/constants/{dataset}.log",
    group:
        budget.group
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        permutations=lambda wildcards: settings.permutations(wildcards.dataset),
        code=code("constants"),
    script:
        "../../scripts/constants.py"


rule write_table2:
    input:
        each("results/constants/{dataset}.csv", settings.datasets),
    output:
        **table("table2", "Table 2"),
    log:
        "logs/{run}/table2.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        published=settings.published,
        code=code("table2"),
    script:
        "../../scripts/table2.py"


rule draw_figure3:
    input:
        each("results/constants/{dataset}.csv", settings.datasets),
    output:
        **figure("figure3", "Figure 3"),
    log:
        "logs/{run}/figure3.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        code=code("figure3"),
    script:
        "../../scripts/figure3.py"
