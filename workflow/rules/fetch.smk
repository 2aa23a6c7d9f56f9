# Downloads, which stay on the login node of a cluster.


rule fetch:
    input:
        pipeline.download.input,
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
        recipe=pipeline.download.recipe,
        file=pipeline.download.file,
        mirror=lambda _: pipeline.settings["mirror"],
        offline=pipeline.settings["offline"],
    script:
        "../../scripts/{params.script}.py"
