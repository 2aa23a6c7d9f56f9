# What a table or figure says about itself, besides its numbers.


def report_item(category, title, caption="figure.rst"):
    """The arguments of `report` that gather the files of one table or figure under its title.

    `caption` is a file in workflow/report/. The default shows the rule's output `md`, or
    `figure_md` if there is one.
    """

    def subcategory(wildcards):
        return f"{title} (demo)" if wildcards.get("run") == "demo" else title

    return {"caption": f"../report/{caption}", "category": category, "subcategory": subcategory}


def lacking(wanted, datasets=settings.datasets):
    """A params function: a sentence naming the paper's datasets in `wanted` that a run lacks."""
    papers = [name for name in dict.fromkeys(wanted) if name in settings.published]

    def sentence(wildcards):
        absent = ", ".join(name for name in papers if name not in datasets(wildcards.run))
        return f"This result lacks these datasets of the paper: {absent}." if absent else ""

    return sentence


def left_out(experiment):
    """A sentence naming the datasets of a study or named table that `datasets` leaves out."""
    present = settings.study_datasets(experiment)
    absent = [name for name in experiment["datasets"] if name not in present]
    return f"This result lacks these of its datasets: {', '.join(absent)}." if absent else ""


def figure1_options(wildcards):
    """The settings that Figure 1's caption states, and that its table does not hold."""
    datasets = figure1_datasets(wildcards.run)
    return {
        "positive": {name: settings.problem(name)["positive"] for name in datasets},
        "permutations": {name: settings.permutations(name) for name in datasets},
        "epochs": settings["figure1"]["epochs"],
        "seed": settings["seed"],
    }


def bounded_datasets():
    return [name for names in settings["beyond"]["bounds"].values() for name in names]
