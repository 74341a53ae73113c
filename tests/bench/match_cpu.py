#!/usr/bin/env python3
"""Compare the CPU time that match-run and c-chess-cli spend on a game, leaving out the engines'.

Both play one engine against itself at depth 1 from the same book, print each result, and write
PGN with scores and times.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path


def own_cpu_seconds(command):
    """User and system time of the command's own threads, read before the process is reaped."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    if process.returncode != 0:
        raise SystemExit(f"{command[0]} failed with status {process.returncode}")
    user_ticks, system_ticks = fields[11:13]
    return (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")


def measure(runner, options):
    """Milliseconds a game, and plies a game."""
    with tempfile.TemporaryDirectory() as folder:
        pgn = Path(folder) / "games.pgn"
        command = [runner, "-each", f"cmd={options.engine}", "depth=1", "option.Hash=1"]
        command += ["-engine", "name=a", "-engine", "name=b", "-openings", f"file={options.book}"]
        command += ["-games", "1", "-rounds", str(options.games), "-pgn", str(pgn), "3"]
        command += ["-concurrency", str(options.concurrency)]
        seconds = own_cpu_seconds(command)
        plies = [int(count) for count in re.findall(r'\[PlyCount "(\d+)"\]', pgn.read_text())]
    if len(plies) != options.games:
        raise SystemExit(f"{runner} played {len(plies)} games, not {options.games}")
    return 1000 * seconds / options.games, statistics.mean(plies)


def main():
    built = Path(__file__).resolve().parents[2] / "build/bin/match-run"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="the c-chess-cli program")
    parser.add_argument("--engine", required=True, help="a UCI engine, by its absolute path")
    parser.add_argument("--book", required=True, help="an EPD file")
    parser.add_argument("--match-run", default=str(built))
    parser.add_argument("--games", type=int, default=300)
    parser.add_argument("--concurrency", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    runners = {"c-chess-cli": options.peer, "match-run": options.match_run}
    runs = {name: [] for name in runners}
    for _ in range(options.repeats):
        for name, runner in runners.items():
            runs[name].append(measure(runner, options))
    medians = {}
    for name, results in runs.items():
        times, plies = zip(*results, strict=True)
        medians[name] = statistics.median(times)
        spread = f"{min(times):.2f} to {max(times):.2f}"
        print(f"{name:12} {medians[name]:.2f} ms a game ({spread}), {plies[0]:.1f} plies a game")
    print(f"match-run takes {medians['match-run'] / medians['c-chess-cli']:.2f} of the peer's time")


if __name__ == "__main__":
    main()
