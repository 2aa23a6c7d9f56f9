# The paper's tables and figures, and two checks of them. The wildcard `run` is paper or demo.

IN_TABLE2 = report_item("The paper", "Table 2", "table2.rst")
IN_FIGURE1 = report_item("The paper", "Figure 1")
IN_FIGURE2 = report_item("The paper", "Figure 2")
IN_FIGURE3 = report_item("The paper", "Figure 3")
IN_CLAIMS = report_item("Checks", "The paper's claims", "claims.rst")
IN_PROVENANCE = report_item("Checks", "Provenance", "provenance.rst")


rule write_table2:
    """Table 2: L_max over the mean of L̂, for each dataset."""
    input:
        per_order=for_each(settings.datasets, "results/constants/{dataset}.csv"),
        settings="results/{run}/config.yaml",
    output:
        html=report("results/{run}/table2.html", **IN_TABLE2),
        tex=report("results/{run}/table2.tex", **IN_TABLE2),
        md=report("results/{run}/table2.md", **IN_TABLE2),
        csv=report("results/{run}/table2.csv", **IN_TABLE2),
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
        png=report("results/{run}/figure1.png", **IN_FIGURE1),
        pdf=report("results/{run}/figure1.pdf", **IN_FIGURE1),
        tex=report("results/{run}/figure1.tex", **IN_FIGURE1),
        md=report("results/{run}/figure1.md", **IN_FIGURE1),
        csv=report("results/{run}/figure1.csv", **IN_FIGURE1),
    log:
        "logs/{run}/figure1.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        options=figure1_options,
        copies=settings.copies,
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
        png=report("results/{run}/figure2.png", **IN_FIGURE2),
        pdf=report("results/{run}/figure2.pdf", **IN_FIGURE2),
        tex=report("results/{run}/figure2.tex", **IN_FIGURE2),
        md=report("results/{run}/figure2.md", **IN_FIGURE2),
        csv=report("results/{run}/figure2.csv", **IN_FIGURE2),
    log:
        "logs/{run}/figure2.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        width=settings["figure_width"],
        options={"permutations": settings["figure2"]["permutations"], "seed": settings["seed"]},
        code=code_hash("figure2.py"),
    script:
        "../../scripts/figure2.py"


rule draw_figure3:
    """Figure 3: how L_max / L̂ spreads over random orders."""
    input:
        per_order=for_each(settings.datasets, "results/constants/{dataset}.csv"),
        settings="results/{run}/config.yaml",
    output:
        png=report("results/{run}/figure3.png", **IN_FIGURE3),
        pdf=report("results/{run}/figure3.pdf", **IN_FIGURE3),
        tex=report("results/{run}/figure3.tex", **IN_FIGURE3),
        md=report("results/{run}/figure3.md", **IN_FIGURE3),
        csv=report("results/{run}/figure3.csv", **IN_FIGURE3),
    log:
        "logs/{run}/figure3.log",
    wildcard_constraints:
        run=RUN,
    conda:
        "../../envs/shuffled-sgd.yaml"
    params:
        copies=settings.copies,
        width=settings["figure_width"],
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
        html=report("results/{run}/claims.html", **IN_CLAIMS),
        tex=report("results/{run}/claims.tex", **IN_CLAIMS),
        md=report("results/{run}/claims.md", **IN_CLAIMS),
        csv=report("results/{run}/claims.csv", **IN_CLAIMS),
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
        html=report("results/{run}/provenance.html", **IN_PROVENANCE),
        tex=report("results/{run}/provenance.tex", **IN_PROVENANCE),
        md=report("results/{run}/provenance.md", **IN_PROVENANCE),
        csv=report("results/{run}/provenance.csv", **IN_PROVENANCE),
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
