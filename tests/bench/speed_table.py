"""Print train-speed's table in Markdown.

Standard input has a line for each run: row, side, samples a second and peak KiB, which is 0 if unknown.
The side "floor" gives the speed that the CPU's ceilings would allow.
The arguments are a name and a peer's name for each row.
"""

import statistics
import sys
from collections import defaultdict
from typing import NamedTuple

HEADINGS = ["Row", "Peer", "Peer's speed", "Our speed", "Ratio", "Of floor", "Peer peak", "Our peak"]
HEADINGS += ["Release's speed", "Ratio"]
SIDES = ("peer", "ours", "floor", "release")


class Run(NamedTuple):
    """What one run measured."""

    speed: float
    peak_kib: int


def median_speed(runs: list[Run]) -> float:
    """Return the median of the runs' samples a second."""
    return statistics.median(run.speed for run in runs)


def speed_cell(runs: list[Run]) -> str:
    """Show the median, then the slowest and fastest runs."""
    if not runs:
        return "not run"
    return f"{median_speed(runs):,.0f} ({min(runs).speed:,.0f}-{max(runs).speed:,.0f})"


def memory_cell(runs: list[Run]) -> str:
    """Show the highest peak, in GB of 10^9 bytes."""
    peak_kib = max((run.peak_kib for run in runs), default=0)
    return f"{peak_kib * 1024 / 1e9:.2f} GB" if peak_kib else "-"


def ratio_cell(ours: list[Run], other: list[Run]) -> str:
    """Show how many times as fast ours is. Runs are paired, since a machine's speed can jump between them."""
    ratios = [own.speed / theirs.speed for own, theirs in zip(ours, other, strict=False)]
    return f"{statistics.median(ratios):.2f}x" if ratios else "-"


def row_cells(peer: list[Run], ours: list[Run], floor: list[Run], release: list[Run]) -> list[str]:
    """Return the measured cells of one row."""
    share = f"{median_speed(ours) / median_speed(floor):.0%}" if ours and floor else "-"
    cells = [speed_cell(peer), speed_cell(ours), ratio_cell(ours, peer), share]
    return [*cells, memory_cell(peer), memory_cell(ours), speed_cell(release), ratio_cell(ours, release)]


def main() -> None:
    """Read the runs and write the table with aligned columns."""
    runs: defaultdict[tuple[str, str], list[Run]] = defaultdict(list)
    for line in sys.stdin:
        row, side, speed, peak_kib = line.split()
        runs[row, side].append(Run(float(speed), int(peak_kib)))

    table = [HEADINGS]
    for row, peer_name in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        table.append([row, peer_name, *row_cells(*(runs[row, side] for side in SIDES))])
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    for cells in table:
        padded = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
        sys.stdout.write(f"| {' | '.join(padded)} |\n")


if __name__ == "__main__":
    main()
