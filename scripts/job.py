"""What every script does around its work: a log, and one clear line when the input is bad."""

import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

from shuffled_sgd.errors import EXPECTED

_BYTES_PER_UNIT = 1 if sys.platform == "darwin" else 1024  # of ru_maxrss


@contextmanager
def job(snakemake: Any) -> Iterator[None]:
    """The log gets what is printed, and ends with what the job used of what it declared."""
    start, declared = time.monotonic(), snakemake.resources
    with Path(snakemake.log[0]).open("w", encoding="utf-8") as log, redirect_stdout(log):
        try:
            yield
        except EXPECTED as error:
            subject = snakemake.wildcards.get("dataset", snakemake.rule)
            print(message := f"Error: {subject}: {error or 'out of memory'}")
            print(message, file=sys.stderr)
            sys.exit(1)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _BYTES_PER_UNIT / 1e6
        print(f"memory: {peak:.0f} of {declared.mem_mb} MB")
        print(f"time: {time.monotonic() - start:.1f} of {60 * declared.runtime} s")
