"""The whole pipeline on the six real datasets and nine stand-ins, from archives on disk.

    python -m benchmarks.whole_paper DATA_FOLDER SCRATCH [KEY=VALUE ...]

The tables that this leaves in SCRATCH carry real names over generated data: never publish them.
"""

import ast
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks.stand_ins import generate

ROOT = Path(__file__).parents[1]


def run(real: Path, scratch: Path, config: list[str]) -> None:
    mirror = scratch / "stand_ins"
    generate(mirror)
    for file in (real / "mirror").iterdir():
        if not (mirror / file.name).exists():
            (mirror / file.name).symlink_to(file.resolve())
    folder = Path(tempfile.mkdtemp(prefix="run_", dir=scratch))
    (folder / "config.yaml").write_text("sources: {cifar10: {sha256: null}}\n")

    command = [sys.executable, "-m", "snakemake", "-s", ROOT / "Snakefile", "--cores", "2"]
    command += [
        "--benchmark-extended",
        "--config",
        f"mirror={mirror.resolve()}",
        "offline=true",
        *config,
    ]
    start = time.perf_counter()
    with (folder / "snakemake.log").open("w") as log:
        status = subprocess.run(command, cwd=folder, stdout=log, stderr=log).returncode
    minutes = (time.perf_counter() - start) / 60
    print(f"{minutes:.1f} minutes, {len(list(folder.rglob('logs/**/*.log')))} jobs, in {folder}")
    print(usage(folder / "logs").round(2).to_markdown())
    sys.exit(status)


def usage(logs: Path) -> pd.DataFrame:
    """For each stage: its time, its largest job, and the most that a job used of its budget."""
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
    run(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
