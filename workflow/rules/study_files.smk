# The files that a study reads and writes.


def study_files():
    files = []
    for name, study in settings.studies.items():
        paths = figure_files(f"results/studies/{name}")
        files += if_any(settings.study_datasets(study), f"The study {name}", paths)
    return files


def study_runs(wildcards):
    study = settings.study(wildcards.study)
    if not (datasets := settings.study_datasets(study)):
        sys.exit(f"Error: `datasets` leaves out every dataset of the study {wildcards.study}")
    return [
        f"results/runs/{dataset}/studies/{wildcards.study}/{rows}_b{batch_size}.csv"
        for dataset, rows, batch_size in product(datasets, study["rows"], study["batch_sizes"])
    ]


def study_code(wildcards):
    """The user's Python files that the study names."""
    return [local(file) for file in settings.study(wildcards.study).own_files]


def own_code_hash(wildcards):
    """The hash of those files and of all that they import, so that an edit reruns the study."""
    return hash_of(with_imports(map(Path, settings.study(wildcards.study).own_files)))
