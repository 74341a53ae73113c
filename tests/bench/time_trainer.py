"""Time one run of a trainer and print its positions a second and its peak KiB of memory.

Both sides are timed by the wall clock between two steps, which leaves out start-up,
compilation and the final save. Both are held to the same cores, loaders included.
"""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
LINES_SHOWN_ON_FAILURE = 10
TOLERATED_OTHER_LOAD = 0.15  # In cores.

StepTimes = dict[int, float]


def seconds_used_by_others() -> float:
    """Return the CPU time spent on our cores so far, less that of our finished children."""
    cores = {f"cpu{core}" for core in os.sched_getaffinity(0)}
    ticks = 0
    for line in Path("/proc/stat").read_text(encoding="utf-8").splitlines():
        name, *counts = line.split()
        if name in cores:
            ticks += sum(map(int, counts[:3]))  # User, nice and system time.
    own = os.times()
    return ticks / os.sysconf("SC_CLK_TCK") - own.children_user - own.children_system


def reap(process: subprocess.Popen[bytes]) -> int:
    """Wait for a process and return its peak resident memory in KiB."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return usage.ru_maxrss


def run_peer(command: list[str], step_pattern: str, last_step: int) -> tuple[StepTimes, int]:
    """Note when each of a peer's progress lines arrives, and stop it at the last step."""
    times: StepTimes = {}
    recent: deque[str] = deque(maxlen=LINES_SHOWN_ON_FAILURE)
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as peer:
        for raw_line in peer.stdout or ():
            line = COLOUR_CODE.sub("", raw_line.decode(errors="replace"))
            recent.append(line)
            if found := re.search(step_pattern, line):
                times[int(found[1])] = time.monotonic()
            if last_step in times:
                # Popen.terminate may reap the process, and its memory figure would be lost.
                os.kill(peer.pid, signal.SIGTERM)
                return times, reap(peer)
    sys.stderr.writelines(recent)
    sys.exit(f"train-speed: the peer ended with status {peer.returncode} before step {last_step}")


def run_pipeline(command: list[str], metrics: Path) -> tuple[StepTimes, int]:
    """Run PRODUCER | TRAINER to its end; the memory is the sum of their two peaks."""
    bar = command.index("|")
    read_end, write_end = os.pipe()
    with (
        subprocess.Popen(command[:bar], stdout=write_end) as producer,
        subprocess.Popen(command[bar + 1 :], stdin=read_end, stdout=sys.stderr) as trainer,
    ):
        os.close(read_end)
        os.close(write_end)
        peak = reap(trainer) + reap(producer)
    if trainer.returncode != 0 or producer.returncode not in {0, -signal.SIGPIPE}:
        statuses = f"{producer.returncode} | {trainer.returncode}"
        sys.exit(f"train-speed: batch-stream | train-step ended with statuses {statuses}")
    records = map(json.loads, metrics.read_text(encoding="utf-8").splitlines())
    times = {line["step"]: line["seconds"] for line in records if "samples_per_second" in line}
    return times, peak


def main() -> None:
    """Run the command and print the two figures, separated by a tab."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=int, required=True)
    parser.add_argument("--batch-size", type=int, required=True)
    parser.add_argument("--steps", type=int, nargs=2, required=True, metavar=("FIRST", "LAST"))
    clock = parser.add_mutually_exclusive_group(required=True)
    clock.add_argument("--step-pattern", help="finds the step in a peer's progress line")
    clock.add_argument("--metrics", type=Path, help="the metrics.jsonl that the pipeline writes")
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()

    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    first, last = options.steps
    start, others_at_start = time.monotonic(), seconds_used_by_others()
    if options.metrics:
        times, peak = run_pipeline(options.command, options.metrics)
    else:
        times, peak = run_peer(options.command, options.step_pattern, last)
    if first not in times or last not in times:
        sys.exit(f"train-speed: the trainer did not report both step {first} and step {last}")
    other_load = (seconds_used_by_others() - others_at_start) / (time.monotonic() - start)
    if other_load > TOLERATED_OTHER_LOAD:
        sys.stderr.write(f"train-speed: warning: other work kept {other_load:.1f} cores busy\n")
    speed = (last - first) * options.batch_size / (times[last] - times[first])
    sys.stdout.write(f"{speed:.0f}\t{peak}\n")


if __name__ == "__main__":
    main()
