#!/usr/bin/env python3
"""Compare match-run with fastchess: games a second at depth 2, and losses on time at 1+0.01."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path


def play(runner, options, flags):
    """Seconds taken, and games lost on time."""
    command = [*runner, "-engine", "name=a", "-engine", "name=b"]
    command += ["-each", f"cmd={options.engine}", "option.Hash=1", *flags]
    command += ["-openings", f"file={options.book}", "format=epd", "-pgnout", "file=games.pgn"]
    command += ["-concurrency", str(options.concurrency), "-recover"]
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        output = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True)
        return time.monotonic() - start, output.stdout.count("loses on time")


def main():
    built = Path(__file__).resolve().parents[2] / "build/bin/match-run"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, help="the fastchess program, by its absolute path")
    parser.add_argument("--engine", required=True, help="a UCI engine, by its absolute path")
    parser.add_argument("--book", required=True, help="an EPD file, by its absolute path")
    parser.add_argument("--match-run", default=str(built))
    parser.add_argument("--games", type=int, default=300)
    parser.add_argument("--timed-games", type=int, default=100)
    parser.add_argument("--concurrency", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    runners = {
        "fastchess": [options.peer],
        "match-run": [options.match_run],
        "match-run -output": [options.match_run, "-output", "format=fastchess"],
    }
    rates = {name: [] for name in runners}
    for _ in range(options.repeats):
        for name, runner in runners.items():
            seconds, _ = play(runner, options, ["depth=2", "-rounds", str(options.games // 2)])
            rates[name].append(options.games / seconds)
    for name, results in rates.items():
        median = statistics.median(results)
        spread = f"{min(results):.1f} to {max(results):.1f}"
        ratio = median / statistics.median(rates["fastchess"])
        print(f"{name:18} {median:.1f} games/s ({spread}), {ratio:.2f}x", flush=True)
    for name in ("fastchess", "match-run") if options.timed_games else ():
        flags = ["tc=1+0.01", "timemargin=0", "-rounds", str(options.timed_games // 2)]
        _, losses = play(runners[name], options, flags)
        print(f"{name:18} {losses} of {options.timed_games} games lost on time", flush=True)


if __name__ == "__main__":
    main()
