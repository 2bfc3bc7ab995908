#!/usr/bin/env python3
"""Replays a run's measured task times on simulated cores, to show what in its plan would cap a larger machine.

    replay.py --mr PATH [--scale X] [--cores N...] [--no-check] [CASE...]

Each job runs on two real cores. Its tasks are then dealt in their order to whichever of N cores is free first, and all
time outside tasks stays serial. A real run on one core checks the model. It knows nothing of memory bandwidth, disks
or locks, so its figures are upper bounds. It needs what race.py and suite.py need.
"""

import argparse
import heapq
import json
import os
import shutil
import subprocess
import sys
from typing import Any

sys.dont_write_bytecode = True
import race
import suite

OUT = race.HOME / "out"
JOBS = ["aggregate", "sort", "wordcount"]


def measure(argv: list[str], cores: int) -> Any:
    shutil.rmtree(OUT, ignore_errors=True)
    os.sync()
    pinned = ["taskset", "--cpu-list", ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))]
    return json.loads(subprocess.run([*pinned, *argv, "--json", "--quiet"], check=True, stdout=subprocess.PIPE).stdout)


def covered(spans: list[tuple[float, float]]) -> float:
    """The time in which any of the spans ran."""
    total, reached = 0.0, 0.0
    for start, end in sorted(spans):
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total


def replay(summary: Any, cores: int) -> float:
    """The seconds of the run on so many cores. A step begins when the one before has ended."""
    seconds = float(summary["seconds"])
    for stage in summary["stages"]:
        for step in ("map", "merge", "reduce"):
            spans = [(task["start"], task["end"]) for task in stage["tasks"] if task["step"] == step]
            free_at = [0.0] * cores
            for start, end in sorted(spans):
                heapq.heapreplace(free_at, free_at[0] + end - start)
            seconds += max(free_at) - covered(spans)
    return seconds


def commands(args: argparse.Namespace) -> dict[str, list[str]]:
    found = {}
    for name in args.cases or [*JOBS, *suite.queries("h2o")]:
        if name in race.CASES:
            source = race.prepare(args.scale, name) / race.CASES[name].data
            found[name] = race.command("mr", name, source, OUT, args.mr)
        else:
            query = suite.for_mr(suite.queries("h2o")[name], suite.prepare("h2o", args.scale))
            found[name] = [args.mr, "sql", query, f"-Dsql.plan.cores={min(args.cores)}", "-o", str(OUT)]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="a case of the race, or a query such as group-03")
    parser.add_argument("--mr", required=True, help="a release build of mr")
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--cores", type=int, nargs="+", default=[16, 64])
    parser.add_argument("--no-check", action="store_true", help="leave out the run on one core")
    args = parser.parse_args()
    for name, argv in commands(args).items():
        # The first run fills the page cache.
        measure(argv, 2)
        runs = {cores: measure(argv, cores) for cores in ([2] if args.no_check else [2, 1])}
        two = runs[2]
        checks = [f"{n} real {run['seconds']:6.2f} s, simulated {replay(two, n):6.2f} s" for n, run in runs.items()]
        gains = [f"{cores} simulated {replay(two, 1) / replay(two, cores):4.1f}x" for cores in args.cores]
        print(f"{name:10} cores:", "; ".join(checks + gains), flush=True)
    shutil.rmtree(OUT, ignore_errors=True)


if __name__ == "__main__":
    main()
