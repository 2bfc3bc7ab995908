#!/usr/bin/env python3
"""Races mr against its peers on the same files, checks its output, and prints time ratios.

    race.py [--mr PATH] [--runs N] [--scale X] [--no-hadoop] [CASE...]

Exit status 1 where mr's output is wrong or a target is missed. It needs a JDK, rustc, lbzip2 and GNU time.
The first call installs the peers and writes about 2.2 GB of data under $RACE_HOME (default ~/.cache/mr-race).
"""

import argparse
import hashlib
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

sys.dont_write_bytecode = True
from peers import QUERIES

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ.get("RACE_HOME", Path.home() / ".cache/mr-race"))
PYTHON = HOME / "venv/bin/python"
CORES = len(os.sched_getaffinity(0))
PEERS = ["pyspark==4.3.0", "duckdb==2.0.1", "polars==2.2.0"]  # pyspark carries Hadoop 3.5.0's jars
FLIGHTS = {1987: 1_311_826, 1988: 5_202_096}
OTHER_DATA = {
    "json": ("events", 2.2e6, "events.jsonl"),
    "text": ("text", 200e6, "words.txt"),
    "records": ("records", 5e6, "records.txt"),
}
COUNT_WORDS = "awk '{for (i = 1; i <= NF; i++) print $i \"\\t1\"}'"
SUM_RUNS = (
    'awk -F\'\\t\' \'$1 "" != k {if (NR > 1) print k "\\t" n; k = $1 ""; n = 0} {n += $2} END {print k "\\t" n}\''
)


@dataclass
class Case:
    data: str
    job: list[str]
    peers: list[str]
    over_best: float  # the fastest peer's time over mr's, to reach
    over_hadoop: float = 0
    truth: str = "hadoop"  # whose output mr's must equal
    ordered: bool = True  # False: rows may come in any order and, for map-only jobs, in any part
    shell: dict[str, str] = field(default_factory=dict)


def query(name: str, data: str, target: float) -> Case:
    settings = ["sql.output.header=false", "sql.output.null=NA"]
    if name == "to-parquet":
        settings = ["mapreduce.job.outputformat.class=parquet"]
    job = ["sql", *(f"-D{setting}" for setting in [f"sql.query={QUERIES[name]}", *settings])]
    return Case(data, job, ["duckdb", "polars"], target, truth="duckdb")


ENGINES = ["hadoop", "duckdb", "polars"]
CASES = {
    "select": Case("csv", ["select"], ENGINES, 5, 25, ordered=False),
    "where": Case("csv", ["where", "-D", "map.where.delay=100"], ENGINES, 5, 30, ordered=False),
    "aggregate": Case("csv", ["aggregate"], ENGINES, 4, 50),
    "aggregate-bz2": Case(
        "bz2", ["aggregate"], ["hadoop"], 1.5, 4, shell={"lbzip2 alone": "lbzip2 -dc {input}/* >/dev/null"}
    ),
    "aggregate-gz": Case("gz", ["aggregate"], ENGINES, 1.5),
    "split-by-month": Case("csv", ["split-by-month"], ["hadoop", "duckdb"], 6, 12, ordered=False),
    "wordcount": Case("text", ["wordcount"], ENGINES, 2, 40),
    "sort": Case(
        "records",
        ["sort"],
        ENGINES,
        2,
        15,
        shell={"GNU sort": f"LC_ALL=C sort -S 2G --parallel={CORES} {{input}}/* -o {{output}}/part"},
    ),
    "sql": query("sql", "csv", 3),
    "sql-unique": query("sql-unique", "csv", 1.5),
    "sql-window": query("sql-window", "csv", 1.5),
    "json": query("json", "json", 3),
    "parquet": query("parquet", "parquet", 1),
    "to-parquet": query("to-parquet", "csv", 1.5),
    "streaming": Case(
        "text",
        [],
        [],
        2,
        truth="shell pipeline",
        shell={
            "shell pipeline": f"cat {{input}}/* | {COUNT_WORDS} | LC_ALL=C sort -S 2G --parallel={CORES} | {SUM_RUNS} >{{output}}/part"
        },
    ),
    "python": Case("text", [str(HERE / "words.py")], ["pyspark"], 4, truth="pyspark", ordered=False),
}
# The same jar on Hadoop and on mr.
for job, target in {"where": 1.3, "aggregate": 1.3, "split-by-month": 2, "wordcount": 3, "sort": 4}.items():
    CASES[f"java-{job}"] = replace(CASES[job], peers=["hadoop"], over_best=target, over_hadoop=0, shell={})
CASES["java-worst"] = Case("csv", ["worst"], ["hadoop"], 1.5)


def sh(command: str) -> None:
    subprocess.run(command, shell=True, check=True, cwd=HOME)


def duckdb(sql: str) -> str:
    # A query of over two seconds would print a progress bar among its rows.
    quiet = "duckdb.execute('SET enable_progress_bar = false')"
    program = f"import duckdb, sys; {quiet}; print(duckdb.execute(sys.argv[1]).fetchall())"
    return subprocess.run([PYTHON, "-c", program, sql], check=True, capture_output=True, text=True).stdout


def classpath() -> str:
    return f"{next(HOME.glob('venv/lib/*/site-packages/pyspark/jars'))}/*"


def make_data(data: Path, kind: str, scale: float) -> None:
    folder, ready = data / kind, data / f"{kind}.ready"
    if ready.exists():
        return
    if kind in ("bz2", "gz", "parquet"):
        make_data(data, "csv", scale)
    sh(f"rustc --edition 2024 -O -o make_data {HERE}/make_data.rs")
    folder.mkdir(parents=True, exist_ok=True)
    if kind in OTHER_DATA:
        generator, count, file = OTHER_DATA[kind]
        sh(f"./make_data {generator} {int(count * scale)} >{folder}/{file}")
    for year, rows in FLIGHTS.items():
        csv = f"{data}/csv/{year}.csv"
        if kind == "csv":
            sh(f"./make_data flights {year} {int(rows * scale)} >{csv}")
        elif kind in ("bz2", "gz"):
            sh(f"{'gzip' if kind == 'gz' else 'lbzip2 -9'} -c {csv} >{folder}/{year}.csv.{kind}")
        elif kind == "parquet":
            duckdb(f"COPY (FROM read_csv('{csv}', nullstr='NA')) TO '{folder}/{year}.parquet'")
    ready.touch()


def prepare(scale: float, *names: str) -> Path:
    """Installs the peers, and makes the data of these cases."""
    HOME.mkdir(parents=True, exist_ok=True)
    if not shutil.which("lbzip2") or not os.path.exists("/usr/bin/time"):
        sys.exit("install lbzip2 and GNU time first")
    if not (HOME / "venv/ready").exists():
        sh(f"python3 -m venv venv && venv/bin/pip install -q {' '.join(PEERS)} && touch venv/ready")
    built = HOME / "reference.jar"
    if not built.exists() or built.stat().st_mtime < (HERE / "Reference.java").stat().st_mtime:
        sh(
            f"javac -nowarn -proc:none -cp '{classpath()}' -d classes {HERE}/Reference.java && jar cf {built} -C classes ."
        )
    data = HOME / f"data-{scale:g}"
    for name in names:
        make_data(data, CASES[name].data, scale)
    return data


def command(who: str, name: str, source: Path, out: Path, mr: str) -> list[str]:
    case = CASES[name]
    if who == "mr" and name == "streaming":
        return [
            mr,
            "streaming",
            "-input",
            str(source),
            "-output",
            str(out),
            "-mapper",
            COUNT_WORDS,
            "-reducer",
            SUM_RUNS,
        ]
    if who == "mr" and name.startswith("java-"):
        return [
            "env",
            f"HADOOP_CLASSPATH={classpath()}",
            mr,
            "jar",
            str(HOME / "reference.jar"),
            "Reference",
            *case.job,
            source.as_uri(),
            out.as_uri(),
        ]
    if who == "mr":
        return [mr, "run", *case.job, str(source), str(out)]
    if who == "hadoop":
        tuning = [
            f"mapreduce.local.map.tasks.maximum={CORES}",
            f"mapreduce.local.reduce.tasks.maximum={CORES}",
            "mapreduce.task.io.sort.mb=256",
            "mapreduce.client.completion.pollinterval=50",
            "mapreduce.client.progressmonitor.pollinterval=50",
            f"hadoop.tmp.dir={HOME}/hadoop-tmp",
        ]
        return [
            "java",
            "-Xmx4g",
            "-XX:+UseParallelGC",
            "-cp",
            f"{HOME}/reference.jar:{classpath()}",
            "Reference",
            *case.job,
            *(f"-D{setting}" for setting in tuning),
            str(source),
            str(out),
        ]
    if who in case.shell:
        line = case.shell[who].replace("{input}", str(source)).replace("{output}", str(out))
        return ["bash", "-o", "pipefail", "-c", f"mkdir {out} && {line}"]
    job = name if name in QUERIES else case.job[0]
    return [str(PYTHON), str(HERE / "peers.py"), who, job, f"{source}/*", str(out)]


def run(who: str, argv: list[str], out: Path) -> tuple[float, float]:
    """Seconds of one run, and the peak resident MiB of its largest process."""
    shutil.rmtree(out, ignore_errors=True)
    os.sync()
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", "-o", str(HOME / "peak"), *argv], capture_output=True, text=True, check=False
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        raise RuntimeError(f"{who} failed: {done.stderr.strip()[-300:]!r} in {shlex.join(argv)[:150]}")
    if who in ("duckdb", "polars", "pyspark"):
        seconds = float(done.stdout.split()[-1])
    return seconds, int((HOME / "peak").read_text().split()[-1]) / 1024


def digest(out: Path, case: Case) -> list[str]:
    parts = sorted(part for part in out.rglob("part*") if part.is_file())
    if parts and parts[0].suffix == ".parquet":
        texts = "concat_ws(',', *COLUMNS(*))"
        return [
            hashlib.sha256(duckdb(f"SELECT count(*), sum(hash({texts})) FROM '{out}/*.parquet'").encode()).hexdigest()
        ]
    groups = [[part] for part in parts] if case.job[:1] == ["split-by-month"] else [parts]
    digests = []
    for group in groups:
        content = b"".join(part.read_bytes() for part in group)
        if not case.ordered:
            content = b"\n".join(sorted(content.split(b"\n")))
        digests.append(hashlib.sha256(content).hexdigest())
    return digests


def race(name: str, data: Path, args: argparse.Namespace) -> list[str]:
    case, out = CASES[name], HOME / "out"
    source, truth = data / case.data, data / f"{name}.truth"
    peers = [*case.peers, *case.shell]
    if args.no_hadoop and truth.exists() and peers != ["hadoop"]:
        peers = [peer for peer in peers if peer != "hadoop"]
    runners = peers + ["mr"] * bool(args.mr)
    results: dict[str, list[tuple[float, float]]] = {who: [] for who in runners}
    short = []
    for lap in range(args.runs):
        for who in runners:
            if who in ("hadoop", "pyspark") and lap:
                continue  # one run: it is long, and far from the others
            results[who].append(run(who, command(who, name, source, out, args.mr), out))
            if lap == 0 and who == case.truth and not truth.exists():
                truth.write_text(" ".join(digest(out, case)))
            if lap == 0 and who == "mr" and digest(out, case) != truth.read_text().split():
                short.append(f"{name}: output differs from {case.truth}'s")
    shutil.rmtree(out, ignore_errors=True)
    seconds = {who: statistics.median(s for s, _ in laps) for who, laps in results.items()}
    for who, laps in results.items():
        ratio = f"{seconds[who] / seconds['mr']:6.2f}x mr" if args.mr else ""
        print(f"{name:15} {who:15} {seconds[who]:7.2f} s {max(m for _, m in laps):6.0f} MiB {ratio}", flush=True)
    if args.mr:
        best = min(peers, key=lambda who: seconds[who])
        for who, target in ((best, case.over_best), ("hadoop", case.over_hadoop)):
            if who in seconds and seconds[who] / seconds["mr"] < target:
                short.append(f"{name}: {seconds[who] / seconds['mr']:.2f}x {who}, target {target}x")
    return short


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--mr", help="a release build of mr; without it only the peers run")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--no-hadoop", action="store_true", help="skip Hadoop once its output is known")
    args = parser.parse_args()
    data = prepare(args.scale, *(args.cases or CASES))
    short = []
    for name in args.cases or CASES:
        try:
            short += race(name, data, args)
        except RuntimeError as failure:
            print(f"{name}: {failure}", flush=True)
            short.append(f"{name}: did not run")
    print("; ".join(short) or ("every target holds" if args.mr else "peers only"))
    return bool(short)


if __name__ == "__main__":
    sys.exit(main())
