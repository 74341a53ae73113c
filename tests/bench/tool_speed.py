"""Times the data tools on one core and on all, and beside another build if one is given.

It fails if a job writes other bytes on one core than on all.
"""

import argparse
import hashlib
import itertools
import json
import os
import pathlib
import re
import shutil
import statistics
import subprocess
import tempfile
import time

ROOT = pathlib.Path(__file__).resolve().parents[2]
STREAM_BATCHES = 300
SAVED_NETS = ["sf17", "sf18"]

# The input that gives the count of positions, the tool's arguments, and the file that it writes.
JOBS = {
    "binpack to bulletformat": ("in.binpack", "chunk-convert in.binpack -o out.bf", "out.bf"),
    "binpack to bin": ("in.binpack", "chunk-convert in.binpack -o out.bin --output-format bin", "out.bin"),
    "binpack to binpack": ("in.binpack", "chunk-convert in.binpack -o out.binpack", "out.binpack"),
    "binpack to bulletformat.zst": ("in.binpack", "chunk-convert in.binpack -o out.bf.zst", "out.bf.zst"),
    "binpack to plain.gz": ("few.binpack", "chunk-convert few.binpack -o out.plain.gz", "out.plain.gz"),
    "plain to bulletformat": ("few.binpack", "chunk-convert in.plain -o out.bf", "out.bf"),
    "text to bulletformat": ("few.binpack", "chunk-convert in.text -o out.bf", "out.bf"),
    "chunk-stat of binpack": ("in.binpack", "chunk-stat in.binpack", "stdout"),
    "PGN to chunkpack": ("in.chunkpack", "chunk-convert in.pgn -o out.chunkpack", "out.chunkpack"),
    "PGN to tar": ("in.chunkpack", "chunk-convert in.pgn -o out.tar", "out.tar"),
    "net-eval": ("few.binpack", "net-eval in.net", "stdout"),
    "stream of sf19": (
        None,
        f"batch-stream --net sf-dev-2026-08 --no-filters --batches {STREAM_BATCHES} in.binpack",
        None,
    ),
    "stream of sf15.1, filtered": (
        None,
        f"batch-stream --net sf15.1 --batches {STREAM_BATCHES} in.binpack",
        None,
    ),
}


def run(build, command, cores=None, output=os.devnull):
    """Returns the seconds that it took."""
    tool, *arguments = command.split()
    with open("in.fen", "ab+") as fens, open(output, "wb") as written:
        fens.seek(0)
        start = time.perf_counter()
        subprocess.run(
            [build / "bin" / tool, "--quiet", *arguments],
            stdin=fens,
            stdout=written,
            check=True,
            preexec_fn=cores and (lambda: os.sched_setaffinity(0, cores)),
        )
        return time.perf_counter() - start


def prepare(arguments):
    """Returns the positions of each input."""
    for name, path in {
        "in.binpack": arguments.binpack,
        "in.pgn": arguments.pgn,
        "in.net": arguments.net,
    }.items():
        os.symlink(path, name)
    for command in [
        "in.binpack --head 2M -o few.binpack",
        "few.binpack -o in.plain",
        "few.binpack -o in.text",
        "in.pgn -o in.chunkpack",
    ]:
        run(arguments.build, "chunk-convert " + command)
    with open("in.plain") as plain, open("in.fen", "w") as fens:
        fens.writelines(line.removeprefix("fen ") for line in plain if line.startswith("fen "))
    counts = {None: STREAM_BATCHES * 16384}
    for name in ["in.binpack", "few.binpack", "in.chunkpack"]:
        run(arguments.build, f"chunk-stat --json {name}", output="stdout")
        report = json.loads(pathlib.Path("stdout").read_text())
        counts[name] = report.get("positions") or report["records"]
    return counts


def time_job(name, columns, positions, runs):
    _, command, output = JOBS[name]
    speeds = [[] for _ in columns]
    digests = {}
    for _ in range(runs):
        for column, (build, cores) in zip(speeds, columns, strict=True):
            column.append(positions / run(build, command, cores, "stdout" if output else os.devnull) / 1000)
            if output:
                digest = hashlib.sha256(pathlib.Path(output).read_bytes()).digest()
                os.remove(output)
                assert digests.setdefault(build, digest) == digest, f"{name}: the bytes depend on the cores"
    print_row(name, speeds, ",.0f")


def print_row(name, columns, form):
    cells = [
        f"{statistics.median(runs):{form}} ({min(runs):{form}}-{max(runs):{form}})" if runs else ""
        for runs in columns
    ]
    print("| " + " | ".join([name, *cells]) + " |", flush=True)


def waits_for_saves(build, net, saves):
    """Returns how much longer than the usual step each step after a save took."""
    every = 30
    stream = [build / "bin/batch-stream", "--quiet", "--net", net, "--no-filters", "in.binpack"]
    train = [build / "bin/train-step", "--quiet", "--net", net, "--run", "run", "--log-every", "1"]
    train += ["--steps", str(saves * every + 2), "--save-every", str(every)]
    with subprocess.Popen(stream, stdout=subprocess.PIPE) as producer:
        subprocess.run(train, stdin=producer.stdout, check=True)
    lines = map(json.loads, pathlib.Path("run/metrics.jsonl").read_text().splitlines())
    clock = [line["seconds"] for line in lines if line["step"] > 0]
    steps = [end - start for start, end in itertools.pairwise([0, *clock])]
    shutil.rmtree("run")
    return [steps[save * every] - statistics.median(steps) for save in range(1, saves + 1)]


def main():
    def path(text):
        return pathlib.Path(text).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binpack", type=path, required=True, help="of 5 million positions or more")
    parser.add_argument("--pgn", type=path, required=True, help="of some thousands of games")
    parser.add_argument("--net", type=path, required=True, help="an NNUE")
    parser.add_argument("--build", type=path, default=ROOT / "build")
    parser.add_argument("--other-build", type=path)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--jobs", default="", help="a regular expression for their names")
    arguments = parser.parse_args()

    cores = os.sched_getaffinity(0)
    columns = {"1 core": (arguments.build, {min(cores)}), f"{len(cores)} cores": (arguments.build, cores)}
    if arguments.other_build:
        columns["The other build, 1 core"] = (arguments.other_build, {min(cores)})
        columns[f"The other build, {len(cores)} cores"] = (arguments.other_build, cores)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        counts = prepare(arguments)
        print(
            "| " + " | ".join(["Thousands a second", *columns]) + " |\n" + "|---" * (len(columns) + 1) + "|"
        )
        for name, (source, _, _) in JOBS.items():
            if re.search(arguments.jobs, name):
                time_job(name, list(columns.values()), counts[source], arguments.runs)
        for net in SAVED_NETS:
            if re.search(arguments.jobs, name := f"seconds that {net} waits for a save"):
                waits = [
                    waits_for_saves(build, net, arguments.runs) if used == cores else []
                    for build, used in columns.values()
                ]
                print_row(name, waits, ".2f")


if __name__ == "__main__":
    main()
