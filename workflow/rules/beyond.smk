# Tables and figures that the paper does not have. The wildcard `run` is paper or demo.


include: "beyond_files.smk"


BEYOND = "Beyond the paper"
IN_STABILITY = report_item(BEYOND, "Divergence step")
IN_TRIANGLE_TABLE = report_item(BEYOND, "Triangle constant: gains", "triangle.rst")
IN_TRIANGLE = report_item(BEYOND, "Triangle constant: runs")
IN_GROWTH = report_item(BEYOND, "Growth with n")
IN_ORDERS = report_item(BEYOND, "Range over orders")
IN_BATCHES = report_item(BEYOND, "Batch size")
IN_SCHEMES = report_item(BEYOND, "Schemes")
IN_STEPS = report_item(BEYOND, "Step sizes")
IN_PROVED_GAP = report_item(BEYOND, "Proved gap")
IN_TABLE1 = report_item(BEYOND, "Table 1 in numbers", "table1.rst")
IN_BOUNDS = report_item(BEYOND, "Bounds and gaps")
IN_GUARANTEES = report_item(BEYOND, "Steps, bounds and runs", "guarantees.rst")


rule write_stability:
    """How far the theorems' caps are from the divergence step, as a table and a figure."""
    input:
        steps=for_each(stability_datasets, "results/runs/{dataset}/stability.csv"),
        settings="results/{run}/config.yaml",
    output:
        png=report("results/{run}/beyond/stability.png", **IN_STABILITY),
        pdf=report("results/{run}/beyond/stability.pdf", **IN_STABILITY),
        figure_tex=report("results/{run}/beyond/stability_figure.tex", **IN_STABILITY),
        figure_md=report("results/{run}/beyond/stability_figure.md", **IN_STABILITY),
        html=report("results/{run}/beyond/stability.html", **IN_STABILITY),
        tex=report("results/{run}/beyond/stability.tex", **IN_STABILITY),
        md=report("results/{run}/beyond/stability.md", **IN_STABILITY),
        csv=report("results/{run}/beyond/stability.csv", **IN_STABILITY),
    log:
        "logs/{run}/beyond/stability.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        options=caption_options(stability_datasets),
        copies=settings.copies,
        lacking=lacking(settings["beyond"]["stability"]),
        code=code_hash("stability.py"),
    script:
        "../../scripts/stability.py"


rule measure_triangle:
    """The triangle constant L△ of a dataset's random orders, and its bound for every order."""
    input:
        store="results/data/{dataset}.h5",
        records="results/.records",
    output:
        per_order="results/orders/{dataset}/triangle.csv",
    log:
        "logs/orders/{dataset}/triangle.log",
    benchmark:
        "logs/orders/{dataset}/triangle.tsv"
    wildcard_constraints:
        dataset=NAME,
    priority: budgets.priority
    group:
        budgets.group
    conda:
        "../../envs/shuffled-sgd.yaml"
    threads: budgets.triangle.threads
    resources:
        mem_mb=budgets.triangle.mem_mb,
        runtime=budgets.triangle.runtime,
    params:
        options=lambda wildcards: {
            "permutations": triangle_permutations(wildcards.dataset),
            "seed": settings["seed"],
        },
        upstream=data_version,
        code=code_hash("measure_triangle.py"),
    script:
        "../../scripts/measure_triangle.py"


rule write_triangle:
    """How much larger a step the triangle constant allows than the paper's constants."""
    input:
        table2="results/{run}/table2.csv",
        per_order=for_each(settings.datasets, "results/orders/{dataset}/triangle.csv"),
        settings="results/{run}/config.yaml",
    output:
        html=report("results/{run}/beyond/triangle.html", **IN_TRIANGLE_TABLE),
        tex=report("results/{run}/beyond/triangle.tex", **IN_TRIANGLE_TABLE),
        md=report("results/{run}/beyond/triangle.md", **IN_TRIANGLE_TABLE),
        csv=report("results/{run}/beyond/triangle.csv", **IN_TRIANGLE_TABLE),
    log:
        "logs/{run}/beyond/triangle.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        lacking=lacking(settings.published),
        code=code_hash("triangle.py"),
    script:
        "../../scripts/triangle.py"


rule draw_triangle:
    """Figure 1, with runs at the triangle cap added."""
    input:
        figure1=for_each(figure1_datasets, "results/runs/{dataset}/figure1.csv"),
        triangle=for_each(figure1_datasets, "results/runs/{dataset}/triangle.csv"),
        settings="results/{run}/config.yaml",
    output:
        png=report("results/{run}/beyond/triangle.png", **IN_TRIANGLE),
        pdf=report("results/{run}/beyond/triangle.pdf", **IN_TRIANGLE),
        tex=report("results/{run}/beyond/triangle_figure.tex", **IN_TRIANGLE),
        md=report("results/{run}/beyond/triangle_runs.md", **IN_TRIANGLE),
        csv=report("results/{run}/beyond/triangle_runs.csv", **IN_TRIANGLE),
    log:
        "logs/{run}/beyond/triangle_runs.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        options=figure1_options,
        copies=settings.copies,
        lacking=lacking(["duke", "leu", "a9a"], figure1_datasets),
        code=code_hash("triangle_runs.py"),
    script:
        "../../scripts/triangle_runs.py"


rule draw_growth:
    """How L_max / L̂ grows with n, on square Gaussian matrices."""
    input:
        per_order="results/gaussian/square.csv",
        settings="results/{run}/config.yaml",
    output:
        png=report("results/{run}/beyond/growth.png", **IN_GROWTH),
        pdf=report("results/{run}/beyond/growth.pdf", **IN_GROWTH),
        tex=report("results/{run}/beyond/growth.tex", **IN_GROWTH),
        md=report("results/{run}/beyond/growth.md", **IN_GROWTH),
        csv=report("results/{run}/beyond/growth.csv", **IN_GROWTH),
    log:
        "logs/{run}/beyond/growth.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        options={"permutations": settings["beyond"]["permutations"], "seed": settings["seed"]},
        code=code_hash("growth.py"),
    script:
        "../../scripts/growth.py"


rule write_orders:
    """L̂ from the best order found to the proved upper bound, as a table and a figure."""
    input:
        ranges=for_each(constants_datasets, "results/orders/{dataset}/range.csv"),
        settings="results/{run}/config.yaml",
    output:
        png=report("results/{run}/beyond/orders.png", **IN_ORDERS),
        pdf=report("results/{run}/beyond/orders.pdf", **IN_ORDERS),
        figure_tex=report("results/{run}/beyond/orders_figure.tex", **IN_ORDERS),
        figure_md=report("results/{run}/beyond/orders_figure.md", **IN_ORDERS),
        html=report("results/{run}/beyond/orders.html", **IN_ORDERS),
        tex=report("results/{run}/beyond/orders.tex", **IN_ORDERS),
        md=report("results/{run}/beyond/orders.md", **IN_ORDERS),
        csv=report("results/{run}/beyond/orders.csv", **IN_ORDERS),
    log:
        "logs/{run}/beyond/orders.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        copies=settings.copies,
        lacking=lacking(settings["beyond"]["constants"]),
        code=code_hash("orders.py"),
    script:
        "../../scripts/orders.py"


rule draw_batches:
    """L̂ and L̃ against the batch size."""
    input:
        batches=for_each(constants_datasets, "results/orders/{dataset}/batches.csv"),
        settings="results/{run}/config.yaml",
    output:
        png=report("results/{run}/beyond/batches.png", **IN_BATCHES),
        pdf=report("results/{run}/beyond/batches.pdf", **IN_BATCHES),
        tex=report("results/{run}/beyond/batches.tex", **IN_BATCHES),
        md=report("results/{run}/beyond/batches.md", **IN_BATCHES),
        csv=report("results/{run}/beyond/batches.csv", **IN_BATCHES),
    log:
        "logs/{run}/beyond/batches.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        copies=settings.copies,
        lacking=lacking(settings["beyond"]["constants"]),
        code=code_hash("batches.py"),
    script:
        "../../scripts/batches.py"


rule draw_schemes:
    """How fast each scheme converges."""
    input:
        per_epoch=for_each(convergence_datasets, "results/runs/{dataset}/schemes.csv"),
        settings="results/{run}/config.yaml",
    output:
        png=report("results/{run}/beyond/schemes.png", **IN_SCHEMES),
        pdf=report("results/{run}/beyond/schemes.pdf", **IN_SCHEMES),
        tex=report("results/{run}/beyond/schemes.tex", **IN_SCHEMES),
        md=report("results/{run}/beyond/schemes.md", **IN_SCHEMES),
        csv=report("results/{run}/beyond/schemes.csv", **IN_SCHEMES),
    log:
        "logs/{run}/beyond/schemes.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        options=caption_options(convergence_datasets),
        copies=settings.copies,
        lacking=lacking(settings["beyond"]["convergence"]),
        code=code_hash("schemes.py"),
    script:
        "../../scripts/schemes.py"


rule draw_steps:
    """Where runs end, against their constant step."""
    input:
        per_step=for_each(convergence_datasets, "results/runs/{dataset}/steps.csv"),
        settings="results/{run}/config.yaml",
    output:
        png=report("results/{run}/beyond/steps.png", **IN_STEPS),
        pdf=report("results/{run}/beyond/steps.pdf", **IN_STEPS),
        tex=report("results/{run}/beyond/steps.tex", **IN_STEPS),
        md=report("results/{run}/beyond/steps.md", **IN_STEPS),
        csv=report("results/{run}/beyond/steps.csv", **IN_STEPS),
    log:
        "logs/{run}/beyond/steps.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        options=caption_options(convergence_datasets),
        copies=settings.copies,
        lacking=lacking(settings["beyond"]["convergence"]),
        code=code_hash("steps.py"),
    script:
        "../../scripts/steps.py"


rule draw_proved_gap:
    """How far a run with the automatic step is from the optimum, and how much of that it proves."""
    input:
        per_epoch=for_each(proved_gap_datasets, "results/runs/{dataset}/proved_gap.csv"),
        settings="results/{run}/config.yaml",
    output:
        png=report("results/{run}/beyond/proved_gap.png", **IN_PROVED_GAP),
        pdf=report("results/{run}/beyond/proved_gap.pdf", **IN_PROVED_GAP),
        tex=report("results/{run}/beyond/proved_gap.tex", **IN_PROVED_GAP),
        md=report("results/{run}/beyond/proved_gap.md", **IN_PROVED_GAP),
        csv=report("results/{run}/beyond/proved_gap.csv", **IN_PROVED_GAP),
    log:
        "logs/{run}/beyond/proved_gap.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        options=caption_options(proved_gap_datasets),
        copies=settings.copies,
        lacking=lacking(settings["beyond"]["proved_gap"]),
        code=code_hash("proved_gap.py"),
    script:
        "../../scripts/proved_gap.py"


rule write_table1:
    """The paper's Table 1, with numbers in place of its formulas."""
    input:
        complexities=for_each_problem("results/runs/{dataset}/complexities_{loss}.csv"),
        settings="results/{run}/config.yaml",
    output:
        html=report("results/{run}/beyond/table1.html", **IN_TABLE1),
        tex=report("results/{run}/beyond/table1.tex", **IN_TABLE1),
        md=report("results/{run}/beyond/table1.md", **IN_TABLE1),
        csv=report("results/{run}/beyond/table1.csv", **IN_TABLE1),
    log:
        "logs/{run}/beyond/table1.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        lacking=lacking(bounded_datasets()),
        code=code_hash("table1.py"),
    script:
        "../../scripts/table1.py"


rule draw_bounds:
    """The proved bounds beside the gaps that runs reach, by epoch."""
    input:
        per_epoch=for_each_problem("results/runs/{dataset}/bounds_{loss}.csv"),
        settings="results/{run}/config.yaml",
    output:
        png=report("results/{run}/beyond/bounds.png", **IN_BOUNDS),
        pdf=report("results/{run}/beyond/bounds.pdf", **IN_BOUNDS),
        tex=report("results/{run}/beyond/bounds.tex", **IN_BOUNDS),
        md=report("results/{run}/beyond/bounds.md", **IN_BOUNDS),
        csv=report("results/{run}/beyond/bounds.csv", **IN_BOUNDS),
    log:
        "logs/{run}/beyond/bounds.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        options=caption_options(settings.datasets),
        copies=settings.copies,
        lacking=lacking(bounded_datasets()),
        code=code_hash("bounds.py"),
    script:
        "../../scripts/bounds.py"


rule write_guarantees:
    """Each theory's step and bound, beside the loss that runs at that step reach."""
    input:
        per_epoch=for_each_problem("results/runs/{dataset}/bounds_{loss}.csv"),
        settings="results/{run}/config.yaml",
    output:
        html=report("results/{run}/beyond/guarantees.html", **IN_GUARANTEES),
        tex=report("results/{run}/beyond/guarantees.tex", **IN_GUARANTEES),
        md=report("results/{run}/beyond/guarantees.md", **IN_GUARANTEES),
        csv=report("results/{run}/beyond/guarantees.csv", **IN_GUARANTEES),
    log:
        "logs/{run}/beyond/guarantees.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        lacking=lacking(bounded_datasets()),
        seed=settings["seed"],
        code=code_hash("guarantees.py"),
    script:
        "../../scripts/guarantees.py"
