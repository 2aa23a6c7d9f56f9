# How a run compares with the paper, and what it was made from.


rule write_claims:
    input:
        table2="results/{run}/table2.csv",
        figure2="results/{run}/figure2.csv",
        growth="results/{run}/beyond/growth.csv",
        figure1=lambda wildcards: (
            "results/{run}/figure1.csv" if figure1_datasets(wildcards.run) else []
        ),
    output:
        **table("claims", "The paper's claims"),
    log:
        "logs/{run}/claims.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        published=settings.published,
        code=code("claims"),
    script:
        "../../scripts/claims.py"


rule write_provenance:
    input:
        each("results/data/{dataset}.h5", settings.datasets),
    output:
        **table("provenance", "Provenance"),
    log:
        "logs/{run}/provenance.log",
    group:
        "summaries"
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        **budget.light(),
    params:
        datasets=lambda wildcards: settings.datasets(wildcards.run),
        protocol=settings.protocol(),
        numerics=code(*NUMERICAL_SCRIPTS),
        code=code("provenance"),
    script:
        "../../scripts/provenance.py"
