# The paper's tables and figures, and two checks of them. The wildcard `run` is paper or demo.


rule write_table2:
    """Table 2: L_max over the mean of L̂, for each dataset."""
    input:
        per_order=for_each(settings.datasets, "results/constants/{dataset}.csv"),
        settings="results/{run}/config.yaml",
    output:
        csv="results/{run}/table2.csv",
        md="results/{run}/table2.md",
        tex="results/{run}/table2.tex",
        html=report(
            "results/{run}/table2.html",
            "../report/table2.rst",
            category="The paper",
            labels={"item": "Table 2", "run": "{run}"},
        ),
    log:
        "logs/{run}/table2.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        published=settings.published,
        copies=settings.copies,
        lacking=lacking(settings.published),
        code=code_hash("table2.py"),
    script:
        "../../scripts/table2.py"


rule draw_figure1:
    """Figure 1: the paper's steps converge faster than the earlier theory's."""
    input:
        per_epoch=for_each(figure1_datasets, "results/runs/{dataset}/figure1.csv"),
        settings="results/{run}/config.yaml",
    output:
        csv="results/{run}/figure1.csv",
        md="results/{run}/figure1.md",
        pdf="results/{run}/figure1.pdf",
        png=report(
            "results/{run}/figure1.png",
            "../report/figure.rst",
            category="The paper",
            labels={"item": "Figure 1", "run": "{run}"},
        ),
    log:
        "logs/{run}/figure1.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        caption=caption("figure1"),
        lacking=lacking(["duke", "leu", "a9a"], figure1_datasets),
        code=code_hash("figure1.py"),
    script:
        "../../scripts/figure1.py"


rule draw_figure2:
    """Figure 2: how L_max / L̃ grows with the batch size, on Gaussian data."""
    input:
        per_order=expand("results/gaussian/batches_n{n}.csv", n=settings["figure2"]["n"]),
        settings="results/{run}/config.yaml",
    output:
        csv="results/{run}/figure2.csv",
        md="results/{run}/figure2.md",
        pdf="results/{run}/figure2.pdf",
        png=report(
            "results/{run}/figure2.png",
            "../report/figure.rst",
            category="The paper",
            labels={"item": "Figure 2", "run": "{run}"},
        ),
    log:
        "logs/{run}/figure2.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        caption=caption("figure2"),
        code=code_hash("figure2.py"),
    script:
        "../../scripts/figure2.py"


rule draw_figure3:
    """Figure 3: how L_max / L̂ spreads over random orders."""
    input:
        per_order=for_each(settings.datasets, "results/constants/{dataset}.csv"),
        settings="results/{run}/config.yaml",
    output:
        csv="results/{run}/figure3.csv",
        md="results/{run}/figure3.md",
        pdf="results/{run}/figure3.pdf",
        png=report(
            "results/{run}/figure3.png",
            "../report/figure.rst",
            category="The paper",
            labels={"item": "Figure 3", "run": "{run}"},
        ),
    log:
        "logs/{run}/figure3.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        copies=settings.copies,
        width=settings["figure_width"],
        caption=caption("figure3"),
        lacking=lacking(settings.published),
        code=code_hash("figure3.py"),
    script:
        "../../scripts/figure3.py"


rule write_claims:
    """The numbers that the paper's text states, beside those of this run."""
    input:
        table2="results/{run}/table2.csv",
        per_order=for_each(settings.datasets, "results/constants/{dataset}.csv"),
        figure1=figure1_table,
        figure2="results/{run}/figure2.csv",
        growth="results/{run}/beyond/growth.csv",
        settings="results/{run}/config.yaml",
    output:
        csv="results/{run}/claims.csv",
        md="results/{run}/claims.md",
        tex="results/{run}/claims.tex",
        html=report(
            "results/{run}/claims.html",
            "../report/claims.rst",
            category="Checks",
            labels={"item": "The paper's claims", "run": "{run}"},
        ),
    log:
        "logs/{run}/claims.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        published=settings.published,
        lacking=lacking(settings.published),
        seed=settings["seed"],
        code=code_hash("claims.py"),
    script:
        "../../scripts/claims.py"


rule write_provenance:
    """The versions, settings and checksums that the results were made from."""
    input:
        stores=for_each(settings.datasets, "results/data/{dataset}.h5"),
        settings="results/{run}/config.yaml",
    output:
        csv="results/{run}/provenance.csv",
        md="results/{run}/provenance.md",
        tex="results/{run}/provenance.tex",
        html=report(
            "results/{run}/provenance.html",
            "../report/provenance.rst",
            category="Checks",
            labels={"item": "Provenance", "run": "{run}"},
        ),
    log:
        "logs/{run}/provenance.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        settings=settings.protocol(),
        release=__version__,  # of this code; the installed metadata may be older
        numerical_code=numerical_code_hash(),
        lacking=lacking(settings.published),
        code=code_hash("provenance.py"),
    script:
        "../../scripts/provenance.py"
