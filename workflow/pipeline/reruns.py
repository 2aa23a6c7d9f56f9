"""Make Snakemake's plan follow the receipts. docs/reruns.md says what that promises.

Snakemake alone misses a source that was replaced by an older file, a damaged result and a lost
.snakemake/, and it has no public way to add a reason for a rerun. So this module, and no other,
uses its private names.
"""

import sys
from collections.abc import Callable, Iterable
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
from pipeline.code_hash import SCRIPTS

_WORKFLOW_NAMES = (
    "create_report dag_settings executor_plugin is_main_process storage_settings touch"
)
_DAG_METHODS = "check_incomplete delete_job file2jobs job_dependencies update_needrun"
_JOB_DELETIONS = "remove_existing_output cleanup"  # before a job runs, and after it has failed
_DAG_FIELDS = "forcefiles forcerules"

_followed: list[Any] = []  # a workflow that imports ours reads it once for each `use rule`


def follow_receipts(workflow: Any) -> None:
    """Have every plan of this workflow checked against the receipts."""
    if any(workflow is known for known in _followed):
        return
    _followed.append(workflow)
    _require(workflow, _WORKFLOW_NAMES)
    _require(DAG, _DAG_METHODS)
    _require(Job, _JOB_DELETIONS)
    if workflow.storage_settings and workflow.storage_settings.default_storage_provider:
        sys.exit(
            "Error: a default storage provider is not supported. Receipts are checked against local"
            " files, so stored results would go stale unnoticed. Copy results/ after the run."
        )
    if workflow.is_main_process:  # a cluster's job has been told what to run already
        _Checks(workflow).install()
        for name in _JOB_DELETIONS.split():
            setattr(Job, name, _except_for_downloads(getattr(Job, name)))


def asks_slurm_for_account(workflow: Any) -> bool:
    defaults = workflow.resource_settings.default_resources
    return workflow.executor_plugin.name == "slurm" and "slurm_account" not in defaults


class _Checks:
    def __init__(self, workflow: Any) -> None:
        self._workflow, self._reporting = workflow, False
        self._checked: WeakSet[Any] = WeakSet()

    def install(self) -> None:
        """Snakemake builds the graph, looks for interrupted jobs, and then decides what to run."""
        check_incomplete, update_needrun = DAG.check_incomplete, DAG.update_needrun
        create_report = self._workflow.create_report

        @wraps(check_incomplete)
        async def before_interrupted_jobs(dag: Any) -> None:
            if dag.workflow is self._workflow:
                _require(dag, _DAG_FIELDS)
                await _refuse_dropped_jobs(dag)
                self._keep_files(dag)
            await check_incomplete(dag)

        @wraps(update_needrun)
        async def before_deciding(dag: Any, *args: Any, **kwargs: Any) -> None:
            if dag.workflow is self._workflow:
                self._force_stale_jobs(dag)
            await update_needrun(dag, *args, **kwargs)

        @wraps(create_report)
        def reporting(*args: Any, **kwargs: Any) -> None:
            self._reporting = True
            self._checked.clear()
            create_report(*args, **kwargs)

        DAG.check_incomplete = before_interrupted_jobs
        DAG.update_needrun = before_deciding
        self._workflow.create_report = reporting

    def _keep_files(self, dag: Any) -> None:
        """Take jobs out of the graph, so that Snakemake can neither replace nor delete a file."""
        for job in [job for job in dag.jobs if _is_ours(job)]:
            path = str(job.output[0])
            if job not in dag.jobs or not Path(path).exists() or path in dag.forcefiles:
                continue
            forced = job.rule in dag.forcerules
            if not _is_download(job):
                keep = not forced and _is_only_copy(job)
            elif receipts.is_download(path):
                # Neither a new conda environment nor --delete-all-output may cost a download.
                keep = not forced and not _fault(job, path)
            else:  # the user put it there, and only a request for this very rule replaces it
                keep = not forced or self._workflow.dag_settings.forceall
            if keep:
                dag.delete_job(job)

    def _force_stale_jobs(self, dag: Any) -> None:
        jobs = [job for job in dag.jobs if job not in self._checked and _is_ours(job)]
        self._checked.update(jobs)
        touching = self._workflow.touch and not self._reporting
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


def _except_for_downloads(delete: Callable[..., Any]) -> Callable[..., Any]:
    """A download is written whole or not at all, so what lies at its path is never half of one."""

    @wraps(delete)
    async def guarded(job: Any, *args: Any, **kwargs: Any) -> None:
        if not (_is_ours(job) and _is_download(job)):
            await delete(job, *args, **kwargs)

    return guarded


def _accept(jobs: Iterable[Any]) -> None:
    """For --touch: renew the receipts of the jobs in which only the code has changed."""
    accepted = []
    for job in jobs:
        recipe, paths = receipts.recipe_of(job.params), list(map(str, job.output))
        if not any(receipts.fault(path, recipe, job.input, any_code=True) for path in paths):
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


def _fault(job: Any, path: str) -> str | None:
    recipe = receipts.recipe_of(job.params)
    if _is_download(job):
        return receipts.download_fault(path, recipe, job.params.entry)
    return receipts.fault(path, recipe, job.input)


def _is_only_copy(job: Any) -> bool:
    """Whether the job's output is a dataset that an earlier release stored, with no raw files."""
    if "entry" not in job.params.keys() or all(Path(path).exists() for path in job.input):  # noqa: SIM118
        return False
    store = str(job.output[0])
    if kept := receipts.is_earlier_store(store, job.params.entry, job.input):
        logger.warning(
            f"{store} is used unchecked: an earlier release made it, and its raw files are gone."
        )
    return kept


def _is_ours(job: Any) -> bool:
    """An importing workflow may rename our rules, and its own leave no receipts."""
    rule = job.rule
    script = Path(str(rule.basedir), rule.script or "").resolve()
    return script.parent == SCRIPTS.resolve() and bool({"code", "download"} & {*rule.params.keys()})


def _is_download(job: Any) -> bool:
    return "download" in job.rule.params.keys()  # noqa: SIM118 (params iterate over their values)


def _require(owner: object, names: str) -> None:
    if gone := [name for name in names.split() if name not in dir(owner)]:
        sys.exit(
            f"Error: Snakemake {snakemake.__version__} has no {gone[0]}, which this workflow needs"
            " to check its results. Install the version that constraints.txt names."
        )
