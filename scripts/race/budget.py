#!/usr/bin/env python3
"""Checks that mr keeps to its memory budget on the race's data, and prints each step's serial share.

    budget.py --mr PATH

Exit status 1 where a run peaks above its budget plus 64 MiB, gives other bytes than with no limit, or takes
more than 15 times as long on ten times the input. It needs what race.py needs, and 7 GB more under $RACE_HOME.
"""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

sys.dont_write_bytecode = True
from race import CASES, HOME, command, prepare, run, sh

OUT = HOME / "out"
SLACK_MIB = 64
MOST_SLOWDOWN = 15


def digest() -> list[bytes]:
    def of_file(path: Path) -> bytes:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    return [of_file(part) for part in sorted(OUT.glob("part*"))]


def within(budget_mib: int, label: str, argv: list[str], faults: list[str]) -> float:
    """Runs a job with no limit and within the budget, and gives the seconds of the latter."""
    run("mr", argv, OUT)
    truth = digest()
    seconds, peak_mib = run("mr", [*argv, "--memory", f"{budget_mib}m"], OUT)
    print(f"{label:30} --memory {budget_mib}m {seconds:7.2f} s {peak_mib:6.0f} MiB", flush=True)
    if peak_mib >= budget_mib + SLACK_MIB:
        faults.append(f"{label}: peak {peak_mib:.0f} MiB")
    if digest() != truth:
        faults.append(f"{label}: the budget changed the output")
    return seconds


def records(megabytes: int) -> Path:
    path = HOME / f"records-{megabytes}.txt"
    if not path.exists():
        sh(f"./make_data records {megabytes * 10_000} >{path}.new && mv {path}.new {path}")
    return path


def show_serial_shares(name: str, argv: list[str]) -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    told = json.loads(subprocess.run([*argv, "--json", "--quiet"], check=True, stdout=subprocess.PIPE).stdout)
    steps = [step for stage in told["stages"] for step in stage["steps"]]
    shares = ", ".join(f"{step['step']} {step['seconds']:.3f} s {step['serial_share']:.0%}" for step in steps)
    print(f"{name:15} serial: {shares}", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--mr", required=True, help="a release build of mr")
    mr, data = parser.parse_args().mr, prepare(1, *CASES)
    faults: list[str] = []
    for name, case in CASES.items():
        # A JVM needs more than this budget.
        if name.startswith("java-"):
            continue
        argv = command("mr", name, data / case.data, OUT, mr)
        within(32, name, argv, faults)
        show_serial_shares(name, argv)
    for job in ("sort", "wordcount"):
        small, large = (
            within(64, f"{job}, {size} MB", [mr, "run", job, str(records(size)), str(OUT)], faults)
            for size in (150, 1500)
        )
        if large > MOST_SLOWDOWN * small:
            faults.append(f"{job}: ten times the input takes {large / small:.1f} times as long")
    shutil.rmtree(OUT)
    print("; ".join(faults) or "every budget holds")
    return bool(faults)


if __name__ == "__main__":
    sys.exit(main())
