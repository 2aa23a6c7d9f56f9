# The files that a study reads and writes, and what its rules take from the config.

from pipeline.studies import SUMMARY


def study_files():
    files = []
    for name, study in settings.studies.items():
        stem = f"results/studies/{name}"
        paths = [*figure_files(stem), *table_files(stem + SUMMARY)]
        files += if_any(settings.study_datasets(study), f"The study {name}", paths)
    return files


def study_name_constraint():
    """Any name but X, if a study is called X_summary. Its CSV must not pass for X's summary."""
    stems = [name.removesuffix(SUMMARY) for name in settings.studies if name.endswith(SUMMARY)]
    exceptions = "".join(f"(?<!/{re.escape(stem)})" for stem in stems)
    return f"{NAME}{exceptions}"


def study_runs(wildcards):
    study = settings.study(wildcards.study)
    if not (datasets := settings.study_datasets(study)):
        sys.exit(f"Error: `datasets` leaves out every dataset of the study {wildcards.study}")
    return expand(
        "results/runs/{dataset}/studies/{study}/ridge{ridge}_{rows}_b{batch_size}.csv",
        dataset=datasets,
        study=wildcards.study,
        ridge=study["ridge"],
        rows=study["rows"],
        batch_size=study["batch_sizes"],
    )


def study_options(wildcards):
    """What a job's runs depend on, besides its wildcards. A study's loss overrides the dataset's."""
    study = settings.study(wildcards.study)
    problem = settings.problem(wildcards.dataset) | study.problem_options
    return {"problem": problem, "design": study.design}


def study_code(wildcards):
    """The user's Python files that the study names."""
    return [local(file) for file in settings.study(wildcards.study).own_files]


def own_code_hash(wildcards):
    """The hash of those files and of all that they import, so that an edit reruns the study."""
    with checking_the_config():
        return users_code_hash(settings.study(wildcards.study).own_files)
