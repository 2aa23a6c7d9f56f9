# Functions for the rules of beyond.smk.


def triangle_permutations(name):
    """L△ is slower than L̂ and varies less, so it gets fewer orders: only 3 on a large dataset."""
    if settings.entry(name).get("large"):
        return 3
    return max(settings.permutations(name) // 10, 3)


def caption_options(datasets, epochs=settings["beyond"]["epochs"]):
    """The settings that the caption of a figure of runs states, and that its table may not hold."""

    def options(wildcards):
        names = datasets(wildcards.run)
        return {
            "positive": {name: settings.problem(name)["positive"] for name in names},
            "permutations": {name: settings.permutations(name) for name in names},
            "epochs": epochs,
            "seed": settings["seed"],
        }

    return options
