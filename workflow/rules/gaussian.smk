# The constants of matrices with standard Gaussian entries.


rule gaussian_batches:
    """L̃ of an n × d matrix at each batch size that divides n."""
    input:
        records="results/.records",
    output:
        per_order="results/gaussian/batches_n{n}.csv",
    log:
        "logs/gaussian/batches_n{n}.log",
    benchmark:
        "logs/gaussian/batches_n{n}.tsv"
    wildcard_constraints:
        n=NUMBER,
    # Larger matrices go first, as larger datasets do, so that no long job runs last and alone.
    priority: lambda wildcards: int(wildcards.n) * settings["figure2"]["d"]
    group:
        "gaussian"
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.gaussian.mem_mb,
        runtime=budgets.gaussian.runtime,
    params:
        options={
            "d": settings["figure2"]["d"],
            "permutations": settings["figure2"]["permutations"],
            "seed": settings["seed"],
        },
        code=code_hash("gaussian_batches.py"),
    script:
        "../../scripts/gaussian_batches.py"


rule gaussian_square:
    """L̂ of n × n matrices, for a growing n."""
    input:
        records="results/.records",
    output:
        per_order="results/gaussian/square.csv",
    log:
        "logs/gaussian/square.log",
    benchmark:
        "logs/gaussian/square.tsv"
    group:
        "gaussian"
    conda:
        "../../envs/shuffled-sgd.yaml"
    resources:
        mem_mb=budgets.gaussian.mem_mb,
        runtime=budgets.gaussian.runtime,
    params:
        options={
            "sizes": sorted(settings["beyond"]["gaussian_n"]),
            "permutations": settings["beyond"]["permutations"],
            "seed": settings["seed"],
        },
        code=code_hash("gaussian_square.py"),
    script:
        "../../scripts/gaussian_square.py"
