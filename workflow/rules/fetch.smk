# Downloads, which stay on the login node of a cluster.


rule fetch:
    input:
        plan.download.input,
    output:
        RAW,
    log:
        "logs/fetch/{dataset}/{file}.log",
    priority: 10**15  # above any dataset's number of entries
    localrule: True
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=300,
        runtime=240,
    params:
        script="fetch",
        recipe=plan.download.recipe,
        file=plan.download.file,
        mirror=lambda _: plan.settings["mirror"],
        offline=plan.settings["offline"],
    script:
        "../../scripts/{params.script}.py"
