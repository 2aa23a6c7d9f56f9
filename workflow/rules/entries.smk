# A rule for each entry of pipeline/datasets.py and pipeline/entries.py.

for each in pipeline.rules:

    rule:
        name:
            each.entry.rule
        input:
            unpack(each.input),
        output:
            **each.output(report),
        log:
            each.entry.log_path("log"),
        benchmark:
            each.entry.log_path("tsv")
        priority: each.priority
        group:
            each.group
        conda:
            ENVIRONMENT
        threads: each.threads
        resources:
            mem_mb=each.mem_mb,
            runtime=each.runtime,
        params:
            script=each.entry.script,
            recipe=each.recipe,
        script:
            "../../scripts/{params.script}.py"
