# The files that the Snakefile's targets ask for. To add a table or a figure to them, list it here.


def table_files(stem):
    return [f"{stem}.{ending}" for ending in ("csv", "md", "tex", "html")]


def figure_files(stem):
    return [f"{stem}.{ending}" for ending in ("csv", "md", "tex", "pdf", "png")]


def table_and_figure_files(stem):
    """The table has STEM.md and STEM.tex, so the figure's caption takes other names."""
    figure = [f"{stem}{end}" for end in (".pdf", ".png", "_figure.md", "_figure.tex")]
    return table_files(stem) + figure


def all_files(run):
    return [
        *table_files(f"results/{run}/table2"),
        *figure1_files(run),
        *figure_files(f"results/{run}/figure2"),
        *figure_files(f"results/{run}/figure3"),
        *beyond_files(run),
        *table_files(f"results/{run}/claims"),
        *table_files(f"results/{run}/provenance"),
    ]


def figure1_files(run):
    return if_any(figure1_datasets(run), "Figure 1", figure_files(f"results/{run}/figure1"))


def beyond_files(run):
    folder, problems = f"results/{run}/beyond", bounded_problems(run)
    constants, convergence = constants_datasets(run), convergence_datasets(run)
    stability = table_and_figure_files(f"{folder}/stability")
    triangle_endings = ("_runs.csv", "_runs.md", "_figure.tex", ".pdf", ".png")
    triangle = [f"{folder}/triangle{end}" for end in triangle_endings]
    return [
        *figure_files(f"{folder}/growth"),
        *table_files(f"{folder}/triangle"),
        *if_any(figure1_datasets(run), "Runs at the triangle cap", triangle),
        *if_any(stability_datasets(run), "Divergence step", stability),
        *if_any(constants, "Range over orders", table_and_figure_files(f"{folder}/orders")),
        *if_any(constants, "Batch size", figure_files(f"{folder}/batches")),
        *if_any(convergence, "Schemes", figure_files(f"{folder}/schemes")),
        *if_any(convergence, "Step sizes", figure_files(f"{folder}/steps")),
        *if_any(proved_gap_datasets(run), "Proved gap", figure_files(f"{folder}/proved_gap")),
        *if_any(problems, "Table 1 in numbers", table_files(f"{folder}/table1")),
        *if_any(problems, "Bounds and gaps", figure_files(f"{folder}/bounds")),
        *if_any(problems, "Steps, bounds and runs", table_files(f"{folder}/guarantees")),
    ]


def named_table_files():
    files = []
    for name, table in settings.tables.items():
        paths = table_and_figure_files(f"results/tables/{name}")
        files += if_any(settings.study_datasets(table), f"The table {name}", paths)
    return files


def if_any(datasets, title, files):
    """The files of a table or figure, or none if the config leaves it no dataset."""
    if datasets:
        return files
    warn_once(f"{title} is skipped: none of its datasets is chosen.")
    return []
