"""Time rjob beside its peers, and print a Markdown table. docs/speed.md gives the method.

Needs Linux, Python 3.11, GNU time, awk, sort, unzip, git and curl, and for the cases on a cluster
what tests/hadoop-cluster needs.
"""

import argparse
import contextlib
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import offline
import online
from cluster import Cluster
from measure import REPOSITORY, Bench, CaseError, print_heading, print_row


def parse_arguments() -> argparse.Namespace:
    names = [*offline.CASES, *online.CASES]
    parser = argparse.ArgumentParser(prog="benches/run", description=__doc__)
    parser.add_argument("--rjob", type=Path, help="the binary to time, in place of a release build")
    parser.add_argument(
        "--cluster", type=Path, help="an idle, plain cluster of tests/hadoop-cluster to use"
    )
    parser.add_argument("--port", type=int, default=26000, help="the first port of a new cluster")
    parser.add_argument("--only", action="append", choices=names, help="a case; may be repeated")
    parser.add_argument("--scale", type=float, default=1, help="a factor on every size and count")
    arguments = parser.parse_args()
    arguments.only = arguments.only or names
    return arguments


def build() -> Path:
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=REPOSITORY, check=True)
    return REPOSITORY / os.environ.get("CARGO_TARGET_DIR", "target") / "release/rjob"


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB"


def main() -> int:
    arguments = parse_arguments()
    rjob = (arguments.rjob or build()).resolve()
    print(f"{describe_machine()}; scale {arguments.scale:g}\n")
    print_heading()
    failed = []
    with contextlib.ExitStack() as stack:
        cluster = None
        for name in arguments.only:
            # Started late, so that its daemons do not disturb the cases that need none.
            if name in online.CASES and cluster is None:
                cluster = stack.enter_context(Cluster.open(arguments.cluster, arguments.port))
            with tempfile.TemporaryDirectory(prefix="rjob-bench-") as folder:
                bench = Bench(rjob, Path(folder), arguments.scale)
                if cluster is not None and name in online.CASES:
                    rows = online.CASES[name](bench, cluster)
                else:
                    rows = offline.CASES[name](bench)
                try:
                    for row in rows:
                        print_row(row)
                except CaseError as error:
                    print(f"{name} failed: {error}", file=sys.stderr)
                    failed.append(name)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
