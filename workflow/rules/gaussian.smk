# Standard Gaussian data: Figure 2, and the growth with n that Section 4 claims.


rule gaussian_batches:
    output:
        "results/gaussian/batches_n{n}.csv",
    log:
        "logs/gaussian/batches_n{n}.log",
    group:
        "gaussian"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.gaussian(
            lambda wildcards: (int(wildcards.n), FIGURE2["d"]), FIGURE2["permutations"]
        ),
    params:
        d=FIGURE2["d"],
        permutations=FIGURE2["permutations"],
        seed=SEED,
        code=code("gaussian_batches"),
    script:
        "../../scripts/gaussian_batches.py"


rule draw_figure2:
    input:
        expand("results/gaussian/batches_n{n}.csv", n=FIGURE2["n"]),
    output:
        **figure("figure2", "Figure 2"),
    log:
        "logs/{run}/figure2.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        code=code("figure2"),
    script:
        "../../scripts/figure2.py"


rule gaussian_square:
    output:
        "results/gaussian/square.csv",
    log:
        "logs/gaussian/square.log",
    group:
        "gaussian"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.gaussian(lambda _: (max(BEYOND["gaussian_n"]),) * 2, BEYOND["permutations"]),
    params:
        sizes=sorted(BEYOND["gaussian_n"]),
        permutations=BEYOND["permutations"],
        seed=SEED,
        code=code("gaussian_square"),
    script:
        "../../scripts/gaussian_square.py"


rule draw_growth:
    input:
        "results/gaussian/square.csv",
    output:
        **figure("beyond/growth", "Growth with n"),
    log:
        "logs/{run}/growth.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        code=code("growth"),
    script:
        "../../scripts/growth.py"
