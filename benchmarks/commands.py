"""The parts of benchmarks.speed that time whole commands, from start to exit."""

import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from sklearn.datasets import load_breast_cancer

from benchmarks.datasets import Datasets
from benchmarks.timing import Rows, digits, race

CHECKOUT = Path(__file__).parents[1]
OURS = "from shuffled_sgd.tools.cli.main import main; main()"
PEER = """
import sys
import pandas as pd
from sklearn.linear_model import SGDClassifier
from sklearn.preprocessing import scale

table = pd.read_csv(sys.argv[1])
SGDClassifier("log_loss").fit(scale(table.drop(columns="target")), table.target)
"""


def start_up(_: Datasets) -> Rows:
    """`analyze` and `train` against a scikit-learn script, in CPU time on one thread."""
    run = partial(_run, OMP_NUM_THREADS="1")
    with TemporaryDirectory() as folder:
        table = f"{folder}/tumours.csv"
        load_breast_cancer(as_frame=True).frame.to_csv(table, index=False)
        options = table, "--target", "target", "--loss", "logistic", "--scale", "standardise"
        for command in "analyze", "train":
            ours = partial(run, OURS, command, *options)
            (warm, _warm), (first, _first), (peer, _peer) = race(
                ours,
                partial(ours, first_use=True),
                partial(run, PEER, table),
                clock=lambda: os.times().children_user + os.times().children_system,
            )
            for use, seconds in ("Later", warm), ("First", first):
                yield f"`{command}`", use, digits(seconds), digits(peer), digits(seconds / peer)


def demo(_: Datasets) -> Rows:
    """One run of the demo, with compilation. BASELINE may name a checkout to compare with."""
    ours, baseline = _demo_seconds(CHECKOUT), os.environ.get("BASELINE")
    if baseline:
        theirs = _demo_seconds(Path(baseline))
        yield "The demo", digits(ours), digits(theirs), digits(ours / theirs)
    else:
        yield "The demo", digits(ours), "-", "-"


def source_of(checkout: Path) -> str:
    """What to put on PYTHONPATH to run that checkout's code."""
    source = checkout.resolve() / "src"
    if not (source / "shuffled_sgd").is_dir():  # the installed copy would be timed by mistake
        raise SystemExit(f"{checkout} is not a checkout of shuffled-sgd")
    return str(source)


def _demo_seconds(checkout: Path) -> float:
    source, start = source_of(checkout), time.perf_counter()
    arguments = "demo", "--cores", "2", "--snakefile", str(checkout.resolve() / "Snakefile")
    _run("from snakemake.cli import main; main()", *arguments, first_use=True, PYTHONPATH=source)
    return time.perf_counter() - start


def _run(code: str, *arguments: str, first_use: bool = False, **variables: str) -> None:
    """Run Python code in an empty folder. On first use, numba's cache is empty too."""
    with TemporaryDirectory() as folder, TemporaryDirectory() as cache:
        environment = os.environ | variables | ({"NUMBA_CACHE_DIR": cache} if first_use else {})
        command = [sys.executable, "-c", code, *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)


HEADINGS = {
    start_up: (["Command", "Use"], ["Ours (s)", "The script (s)", "Times as long"]),
    demo: (["Work"], ["Ours (s)", "`BASELINE` (s)", "Times as long"]),
}
