# Tables and figures that the paper does not have. The wildcard `run` is paper or demo.


rule write_triangle:
    """How much larger a step the triangle constant allows than the paper's constants."""
    input:
        table2="results/{run}/table2.csv",
        chunks=triangle_chunks,
        settings="results/{run}/config.yaml",
    output:
        csv="results/{run}/beyond/triangle.csv",
        md="results/{run}/beyond/triangle.md",
        tex="results/{run}/beyond/triangle.tex",
        html=report(
            "results/{run}/beyond/triangle.html",
            "../report/triangle.rst",
            category="Beyond the paper",
            labels={"item": "Triangle constant (table)", "run": "{run}"},
        ),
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
    """Figure 1, with runs at the cap of the triangle constant added."""
    input:
        papers=for_each(figure1_datasets, "results/runs/{dataset}/figure1.csv"),
        ours=for_each(figure1_datasets, "results/runs/{dataset}/triangle.csv"),
        settings="results/{run}/config.yaml",
    output:
        csv="results/{run}/beyond/triangle_runs.csv",
        md="results/{run}/beyond/triangle_runs.md",
        pdf="results/{run}/beyond/triangle.pdf",
        png=report(
            "results/{run}/beyond/triangle.png",
            "../report/figure.rst",
            category="Beyond the paper",
            labels={"item": "Triangle constant", "run": "{run}"},
        ),
    log:
        "logs/{run}/beyond/triangle_runs.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        caption=caption("triangle_runs"),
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
        csv="results/{run}/beyond/growth.csv",
        md="results/{run}/beyond/growth.md",
        pdf="results/{run}/beyond/growth.pdf",
        png=report(
            "results/{run}/beyond/growth.png",
            "../report/figure.rst",
            category="Beyond the paper",
            labels={"item": "Growth with n", "run": "{run}"},
        ),
    log:
        "logs/{run}/beyond/growth.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        caption=caption("growth"),
        code=code_hash("growth.py"),
    script:
        "../../scripts/growth.py"


rule write_orders:
    """L̂ from the best order found to the proved upper bound, as a table and a figure."""
    input:
        ranges=for_each(constants_datasets, "results/orders/{dataset}/range.csv"),
        settings="results/{run}/config.yaml",
    output:
        csv="results/{run}/beyond/orders.csv",
        md="results/{run}/beyond/orders.md",
        tex="results/{run}/beyond/orders.tex",
        html=report(
            "results/{run}/beyond/orders.html",
            "../report/orders.rst",
            category="Beyond the paper",
            labels={"item": "Range over orders (table)", "run": "{run}"},
        ),
        pdf="results/{run}/beyond/orders.pdf",
        png=report(
            "results/{run}/beyond/orders.png",
            "../report/orders.rst",
            category="Beyond the paper",
            labels={"item": "Range over orders", "run": "{run}"},
        ),
    log:
        "logs/{run}/beyond/orders.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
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
        csv="results/{run}/beyond/batches.csv",
        md="results/{run}/beyond/batches.md",
        pdf="results/{run}/beyond/batches.pdf",
        png=report(
            "results/{run}/beyond/batches.png",
            "../report/figure.rst",
            category="Beyond the paper",
            labels={"item": "Batch size", "run": "{run}"},
        ),
    log:
        "logs/{run}/beyond/batches.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        caption=caption("batches"),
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
        csv="results/{run}/beyond/schemes.csv",
        md="results/{run}/beyond/schemes.md",
        pdf="results/{run}/beyond/schemes.pdf",
        png=report(
            "results/{run}/beyond/schemes.png",
            "../report/figure.rst",
            category="Beyond the paper",
            labels={"item": "Schemes", "run": "{run}"},
        ),
    log:
        "logs/{run}/beyond/schemes.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        caption=caption("schemes"),
        lacking=lacking(settings["beyond"]["convergence"]),
        code=code_hash("schemes.py"),
    script:
        "../../scripts/schemes.py"


rule draw_steps:
    """Where a run ends, against its constant step."""
    input:
        per_step=for_each(convergence_datasets, "results/runs/{dataset}/steps.csv"),
        settings="results/{run}/config.yaml",
    output:
        csv="results/{run}/beyond/steps.csv",
        md="results/{run}/beyond/steps.md",
        pdf="results/{run}/beyond/steps.pdf",
        png=report(
            "results/{run}/beyond/steps.png",
            "../report/figure.rst",
            category="Beyond the paper",
            labels={"item": "Step sizes", "run": "{run}"},
        ),
    log:
        "logs/{run}/beyond/steps.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        caption=caption("steps"),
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
        csv="results/{run}/beyond/proved_gap.csv",
        md="results/{run}/beyond/proved_gap.md",
        pdf="results/{run}/beyond/proved_gap.pdf",
        png=report(
            "results/{run}/beyond/proved_gap.png",
            "../report/figure.rst",
            category="Beyond the paper",
            labels={"item": "Proved gap", "run": "{run}"},
        ),
    log:
        "logs/{run}/beyond/proved_gap.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        caption=caption("proved_gap"),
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
        csv="results/{run}/beyond/table1.csv",
        md="results/{run}/beyond/table1.md",
        tex="results/{run}/beyond/table1.tex",
        html=report(
            "results/{run}/beyond/table1.html",
            "../report/table1.rst",
            category="Beyond the paper",
            labels={"item": "Table 1 in numbers", "run": "{run}"},
        ),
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
        csv="results/{run}/beyond/bounds.csv",
        md="results/{run}/beyond/bounds.md",
        pdf="results/{run}/beyond/bounds.pdf",
        png=report(
            "results/{run}/beyond/bounds.png",
            "../report/figure.rst",
            category="Beyond the paper",
            labels={"item": "Bounds and gaps", "run": "{run}"},
        ),
    log:
        "logs/{run}/beyond/bounds.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        caption=caption("bounds"),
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
        csv="results/{run}/beyond/guarantees.csv",
        md="results/{run}/beyond/guarantees.md",
        tex="results/{run}/beyond/guarantees.tex",
        html=report(
            "results/{run}/beyond/guarantees.html",
            "../report/guarantees.rst",
            category="Beyond the paper",
            labels={"item": "Steps, bounds and runs", "run": "{run}"},
        ),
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
