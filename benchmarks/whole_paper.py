"""The whole pipeline on the six real datasets and nine stand-ins, from archives on disk.

    python -m benchmarks.whole_paper DATA_FOLDER SCRATCH [KEY=VALUE ...]

If the variable BASELINE names another checkout, its pipeline is timed next.
The tables that this leaves in SCRATCH carry real names over generated data: never publish them.
"""

import ast
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.commands import CHECKOUT, source_of
from benchmarks.stand_ins import STAND_INS, generate


def main(real: Path, scratch: Path, config: list[str]) -> None:
    mirror = scratch / "stand_ins"
    generate(mirror)
    for file in (real / "mirror").iterdir():
        if not (mirror / file.name).exists():
            (mirror / file.name).symlink_to(file.resolve())
    config = [f"mirror={mirror.resolve()}", "offline=true", *config]
    minutes = run(CHECKOUT, scratch, config)
    if baseline := os.environ.get("BASELINE"):
        print(f"{minutes / run(Path(baseline), scratch, config):.2f} times as long as BASELINE")


def run(checkout: Path, scratch: Path, config: list[str]) -> float:
    """The minutes that a checkout's pipeline takes in a new folder, with compilation."""
    folder = Path(tempfile.mkdtemp(prefix="run_", dir=scratch)).resolve()
    unchecked = {name: {"sha256": None} for name in STAND_INS}
    (folder / "config.yaml").write_text(yaml.safe_dump({"sources": unchecked}))
    variables = {"PYTHONPATH": source_of(checkout), "NUMBA_CACHE_DIR": str(folder / "kernels")}
    command = [sys.executable, "-m", "snakemake", "-s", str(checkout.resolve() / "Snakefile")]
    command += ["--cores", "2", "--benchmark-extended", "--config", *config]
    start = time.perf_counter()
    with (folder / "snakemake.log").open("w") as log:
        done = subprocess.run(
            command, cwd=folder, env=os.environ | variables, stdout=log, stderr=log
        )
    minutes = (time.perf_counter() - start) / 60
    if done.returncode:
        raise SystemExit(f"The pipeline failed: see {folder / 'snakemake.log'}")
    print(f"{minutes:.1f} minutes, {len(list(folder.rglob('logs/**/*.log')))} jobs, in {folder}")
    print(usage(folder / "logs").round(2).to_markdown(), flush=True)
    return minutes


def usage(logs: Path) -> pd.DataFrame:
    """For each rule: its total time, its peak memory, and the largest share of a budget used."""
    jobs = pd.concat(pd.read_csv(path, sep="\t") for path in logs.rglob("*.tsv")).reset_index()
    declared = pd.DataFrame(map(ast.literal_eval, jobs.resources))
    columns = {
        "stage": jobs.rule_name,
        "minutes": jobs.s / 60,
        "peak MB": jobs.max_rss,
        "of declared memory": jobs.max_rss / declared.mem_mib,
        "of declared time": jobs.s / 60 / declared.runtime,
    }
    summary = {"minutes": "sum"} | dict.fromkeys(list(columns)[2:], "max")
    return pd.DataFrame(columns).groupby("stage").agg(summary)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
