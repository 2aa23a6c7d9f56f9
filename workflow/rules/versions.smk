# What a result depends on that Snakemake cannot see by itself. docs/pipeline.md has the cases.


@cache
def source_version(name):
    """Changes with a dataset's files, whatever their dates, and with its options for reading."""
    files = [source_name(file) for file in settings.files(name)]
    options = sorted(reading_options(settings.entry(name)).items())
    return digest([files, options, settings.raw.fingerprints(name)])


# When a job fails, Snakemake deletes its output and forgets why it had to run. The next run would
# then trust the older results that follow from it. So each later job has one of the two functions
# below as its param `upstream`, which repeats what its inputs depend on.
def data_version(wildcards):
    """For a job that reads results/data/."""
    name = wildcards.dataset
    if name in settings.raw.only_stored:
        warn_once(f"results/data/{name}.h5 is used as it is, since its raw files are gone.")
    reader = "preprocess_own.py" if has_own_format(settings.entry(name)) else "preprocess.py"
    return digest([source_version(name), code_hash(reader)])


def constants_version(wildcards):
    """For a job that writes or reads results/constants/."""
    orders = settings["seed"], settings.permutations(wildcards.dataset)
    return digest([data_version(wildcards), orders, code_hash("constants_chunk.py")])


def run_settings(wildcards):
    """The text of results/{run}/config.yaml."""
    datasets = settings.datasets(wildcards.run)
    return settings_text(datasets, settings.protocol())


def table_settings(wildcards):
    datasets = settings.study_datasets(settings.table(wildcards.table))
    keys = {"tables": {wildcards.table: settings["tables"][wildcards.table]}}
    return settings_text(datasets, shared_settings() | keys)


def study_settings(wildcards):
    datasets = settings.study_datasets(settings.study(wildcards.study))
    keys = {"studies": {wildcards.study: settings["studies"][wildcards.study]}}
    return settings_text(datasets, shared_settings() | keys, own_code_hash(wildcards))


def shared_settings():
    """The top-level keys on which a study or a named table depends."""
    return {key: settings[key] for key in ("seed", "chunk_size", "figure_width")}


def settings_text(datasets, keys, own_code=None):
    """A config file, whose comments make it change with the data and the numerical code too."""
    data = digest([(source_version(name), settings.problem(name)) for name in datasets])
    code = digest([numerical_code_hash(), own_code])
    keys = {"datasets": list(datasets)} | keys
    return recorded_config.as_text(keys, settings["sources"], data=data[:16], code=code[:16])


@cache
def warn_once(text):
    logger.warning(text)
