"""Make Snakemake's plan follow the receipts. docs/pipeline.md says what that promises.

Snakemake alone misses a source that was replaced by an older file, a damaged result and a lost
.snakemake/, and it has no public way to add a reason for a rerun. So this module, and no other,
uses its private names.
"""

import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any
from weakref import WeakSet

import snakemake
from snakemake.dag import DAG
from snakemake.exceptions import MissingRuleException
from snakemake.jobs import Job
from snakemake.logging import logger

from pipeline import receipts
from pipeline.code_hash import SCRIPTS, code_hash
from pipeline.settings import Settings
from pipeline.superseded import set_aside
from shuffled_sgd.paper.catalogue import File

_WORKFLOW_NAMES = (
    "create_report dag_settings executor_plugin is_main_process storage_settings touch"
)
_DAG_METHODS = "check_incomplete delete_job file2jobs job_dependencies update_needrun"
_JOB_DELETIONS = "remove_existing_output cleanup"  # before a job runs, and after it has failed
_DAG_FIELDS = "forcefiles forcerules"
_LOCKS = Path(".snakemake/locks")

_followed: list["Checks"] = []  # a workflow that imports ours reads it once for each `use rule`


def follow_receipts(workflow: Any, settings: Settings, imported: bool = False) -> "Checks":
    """Have every plan of this workflow checked against the receipts."""
    if checks := next((known for known in _followed if known.workflow is workflow), None):
        checks.settings.append(settings)
        return checks
    _followed.append(checks := Checks(workflow, settings, imported))
    _require(workflow, _WORKFLOW_NAMES)
    _require(DAG, _DAG_METHODS)
    _require(Job, _JOB_DELETIONS)
    if workflow.storage_settings and workflow.storage_settings.default_storage_provider:
        sys.exit(
            "Error: a default storage provider is not supported. Receipts are checked against local"
            " files, so stored results would go stale unnoticed. Copy results/ after the run."
        )
    if workflow.is_main_process:  # a cluster's job has been told what to run already
        checks.install()
        for name in _JOB_DELETIONS.split():
            setattr(Job, name, _guarded(getattr(Job, name), checks))
    return checks


def asks_slurm_for_account(workflow: Any) -> bool:
    defaults = workflow.resource_settings.default_resources
    return workflow.executor_plugin.name == "slurm" and "slurm_account" not in defaults


class Checks:
    def __init__(self, workflow: Any, settings: Settings, imported: bool) -> None:
        self.workflow, self.settings, self._imported = workflow, [settings], imported
        self._reporting = self.has_set_aside = False
        self._checked: WeakSet[Any] = WeakSet()
        # For each folder of tables: its files, each with the jobs that lead to it.
        self._tables: dict[Path, dict[Path, set[Any]]] = {}

    def install(self) -> None:
        """Snakemake builds the graph, looks for interrupted jobs, and then decides what to run."""
        check_incomplete, update_needrun = DAG.check_incomplete, DAG.update_needrun
        create_report = self.workflow.create_report

        @wraps(check_incomplete)
        async def before_interrupted_jobs(dag: Any) -> None:
            if dag.workflow is self.workflow:
                _require(dag, _DAG_FIELDS)
                self._refuse_unfollowed_rules(dag)
                await _refuse_dropped_jobs(dag)
                self._keep_files(dag)
            await check_incomplete(dag)
            if dag.workflow is self.workflow and self._runs_jobs():
                await self._find_tables(dag)

        @wraps(update_needrun)
        async def before_deciding(dag: Any, *args: Any, **kwargs: Any) -> None:
            if dag.workflow is self.workflow:
                self._force_stale_jobs(dag)
            await update_needrun(dag, *args, **kwargs)
            # With no work there is no `onstart`. But another run may have locked the folder.
            if dag.workflow is self.workflow and not len(dag) and not any(_LOCKS.glob("*")):
                self.set_aside_misfits()

        @wraps(create_report)
        def reporting(*args: Any, **kwargs: Any) -> None:
            self._reporting = True
            self._checked.clear()
            create_report(*args, **kwargs)

        DAG.check_incomplete = before_interrupted_jobs
        DAG.update_needrun = before_deciding
        self.workflow.create_report = reporting

    def set_aside_misfits(self) -> None:
        """Move each table and figure away that the config would not give as it is."""
        self.has_set_aside = True
        for folder, tables in self._tables.items():
            jobs = {job for file, jobs in tables.items() if file.exists() for job in jobs}
            stale = {job for job in jobs if self._misfits(job, folder)}
            if files := [file for file, jobs in tables.items() if file.exists() and jobs & stale]:
                self._tables[folder] = {f: jobs for f, jobs in tables.items() if f not in files}
                names = ", ".join(dict.fromkeys(file.stem for file in files))
                logger.warning(
                    f"Moved from {folder}/ to {set_aside(files, folder.parent)}/, since they do not"
                    f" fit this run's settings, data or code: {names}."
                )

    def _runs_jobs(self) -> bool:
        plugin = self.workflow.executor_plugin  # there is none for --dag, --summary and the like
        return plugin is not None and plugin.name not in ("dryrun", "touch") and not self._reporting

    async def _find_tables(self, dag: Any) -> None:
        outputs = {Path(path) for job in dag.jobs for path in job.output}
        planned = {folder for path in outputs for folder in path.parents}
        known: dict[str, set[Any]] = {}
        for results in {Path(settings.prefix, "results") for settings in self.settings}:
            paper, demo = results / "paper", results / "demo"
            # The demo has its own datasets, so running it says nothing about the paper's.
            found = {each: each.rglob("*") for each in {paper, demo} & planned or {paper}}
            # A named table or a study may have a config file of its own, so only those asked for.
            own = results / "tables", results / "studies"
            asked = {each: [path for path in outputs if path.parent == each] for each in own}
            for folder, paths in (found | asked).items():
                files = sorted(path for path in paths if path.is_file())
                self._tables[folder] = {
                    file: await _lineage(dag, str(file), known) for file in files
                }

    def _misfits(self, job: Any, folder: Path) -> bool:
        """An edit to how a table or figure is drawn leaves it a result of the same config."""
        if _is_download(job) or self._is_only_copy(job):
            return False
        ignoring = ["code", "caption"] if Path(job.output[0]).is_relative_to(folder) else []
        recipe = receipts.recipe_of(job.params)
        return any(receipts.fault(str(path), recipe, job.input, ignoring) for path in job.output)

    def _refuse_unfollowed_rules(self, dag: Any) -> None:
        """Our profile leaves code and params to the receipts, so such a rule would never rerun."""
        for job in dag.jobs:
            script = _script(job)
            if not job.output or _is_download(job) or (self._imported and not _is_ours(job)):
                continue
            if not _is_ours(job) or "job(snakemake)" not in script.read_text(encoding="utf-8"):
                lacks = "a script in scripts/ that works inside `with job(snakemake)`"
            elif job.params.get("code") != code_hash(script.name, job.input.get("own_code", ())):
                lacks = f'the param code=code_hash("{script.name}")'
            else:
                continue
            sys.exit(
                f"Error: the rule {job.rule.name} needs {lacks}, or its results would go stale"
                " unnoticed. See docs/pipeline.md."
            )

    def _is_only_copy(self, job: Any) -> bool:
        """Whether the job's output is a stored dataset that is used although other code made it.

        That saves a download after an upgrade, and with datasets=available.
        """
        if "entry" not in job.params.keys() or all(Path(path).exists() for path in job.input):  # noqa: SIM118
            return False
        store, name = str(job.output[0]), Path(job.output[0]).stem
        cannot_fetch = any(
            each.only_available and name in each.entries and not each.has_raw_files(name)
            for each in self.settings
        )
        spared = cannot_fetch or not receipts.is_of_this_release(store)
        return spared and receipts.holds_dataset(store, job.params.entry, job.input)

    def _keep_files(self, dag: Any) -> None:
        """Take jobs out of the graph, so that Snakemake can neither replace nor delete a file."""
        for job in [job for job in dag.jobs if _is_ours(job)]:
            path = str(job.output[0])
            if job not in dag.jobs or not Path(path).exists() or path in dag.forcefiles:
                continue
            forced = job.rule in dag.forcerules
            if not _is_download(job):
                keep = not forced and self._is_only_copy(job)
                if keep and _fault(job, path):
                    logger.warning(
                        f"{path} is used unchecked: other code made it, and its raw files are gone."
                    )
            elif receipts.is_download(path):
                # Neither a new conda environment nor --delete-all-output may cost a download.
                keep = not forced and not _fault(job, path)
            else:  # the user put it there, and only a request for this very rule replaces it
                keep = not forced or self.workflow.dag_settings.forceall
            if keep:
                dag.delete_job(job)

    def _force_stale_jobs(self, dag: Any) -> None:
        jobs = [job for job in dag.jobs if job not in self._checked and _is_ours(job)]
        self._checked.update(jobs)
        touching = self.workflow.touch and not self._reporting
        if touching:
            _accept(job for job in jobs if not _is_download(job))
        for job in jobs:
            faults = ((path, _fault(job, path)) for path in map(str, job.output))
            path, fault = next((pair for pair in faults if pair[1]), (None, None))
            if not fault:
                continue
            if self._reporting:  # it runs no job, and would show old files under the new config
                sys.exit(
                    f"Error: {path} is out of date: {fault}."
                    " Run this command without --report first (or without --reporter)."
                )
            if touching:
                logger.warning(f"{path} is not accepted, and the next run redoes it: {fault}.")
            else:
                verb = "fetched" if _is_download(job) else "made"
                logger.warning(f"{path} is {verb} again: {fault}.")
                dag.forcefiles.update(job.output)


def _guarded(delete: Callable[..., Any], checks: Checks) -> Callable[..., Any]:
    """A download is written whole or not at all, so what lies at its path is never half of one."""

    @wraps(delete)
    async def guarded(job: Any, *args: Any, **kwargs: Any) -> None:
        if not checks.has_set_aside:  # Snakemake does not call the `onstart` of a module
            checks.set_aside_misfits()
        if not (_is_ours(job) and _is_download(job)):
            await delete(job, *args, **kwargs)

    return guarded


def _accept(jobs: Iterable[Any]) -> None:
    """For --touch: renew the receipts of the jobs in which only the code has changed."""
    accepted = []
    for job in jobs:
        recipe, paths = receipts.recipe_of(job.params), list(map(str, job.output))
        if not any(receipts.fault(path, recipe, job.input, receipts.CODE) for path in paths):
            accepted += [path for path in paths if receipts.accept(path, recipe)]
    if accepted:
        receipts.record_touch(accepted)
        logger.warning(f"{len(accepted)} files that other code made are accepted as they are.")


async def _refuse_dropped_jobs(dag: Any) -> None:
    """If a job lacks an input but its output exists, Snakemake drops the job without a word."""
    for job in list(dag.jobs):
        made = {path for other in dag.job_dependencies(job) for path in other.output}
        for path in [path for path in job.input if path not in made]:
            if (missing := await _missing_source(dag, path)) is not None:
                sys.exit(f"Error: {path} cannot be checked or made again: {missing} is missing.")
            if receipts.is_damaged(str(path)):
                sys.exit(f"Error: {path} was damaged or edited, and no rule here makes it.")


async def _missing_source(dag: Any, path: Any) -> str | None:
    try:
        jobs = await dag.file2jobs(path)
    except MissingRuleException:
        return None if Path(path).exists() else str(path)
    for source in [source for job in jobs if _is_ours(job) for source in job.input]:
        if missing := await _missing_source(dag, source):
            return missing
    return None


async def _lineage(dag: Any, path: str, known: dict[str, set[Any]]) -> set[Any]:
    """Our jobs that lead to a file under this config, whether or not the run asks for it."""
    if path not in known:
        known[path] = set()
        with suppress(MissingRuleException):
            for job in filter(_is_ours, await dag.file2jobs(path)):
                known[path].add(job)
                for source in job.input:
                    known[path] |= await _lineage(dag, source, known)
    return known[path]


def _fault(job: Any, path: str) -> str | None:
    if _is_download(job):
        return receipts.download_fault(path, File(*job.params.download), job.params.entry)
    return receipts.fault(path, receipts.recipe_of(job.params), job.input)


def _script(job: Any) -> Path:
    return Path(str(job.rule.basedir), job.rule.script or "").resolve()


def _is_ours(job: Any) -> bool:
    """An importing workflow may rename our rules, and its own leave no receipts."""
    return _script(job).parent == SCRIPTS.resolve()


def _is_download(job: Any) -> bool:
    return "download" in job.rule.params.keys()  # noqa: SIM118 (params iterate over their values)


def _require(owner: object, names: str) -> None:
    if gone := [name for name in names.split() if name not in dir(owner)]:
        sys.exit(
            f"Error: Snakemake {snakemake.__version__} has no {gone[0]}, which this workflow needs"
            " to check its results. Install the version that constraints.txt names."
        )
