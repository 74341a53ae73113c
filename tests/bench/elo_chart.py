"""Print elo-per-minute's table in Markdown, and draw it as an SVG file.

Standard input has a line for each match, with tabs: seconds, opponent, wins, losses, draws, Elo, error.
The arguments are the file to write and its title.
"""

import math
import sys
from html import escape
from pathlib import Path
from typing import NamedTuple

WIDTH, HEIGHT = 720, 400
LEFT, RIGHT, TOP, BOTTOM = 64, 696, 68, 348
COLOURS = ["#0969da", "#bc4c00", "#1a7f37", "#8250df"]
INK, GRID = "#1f2328", "#d8dee4"
MOST_GRID_LINES = 8


class Match(NamedTuple):
    """One net against one opponent. It has no Elo if the games are too one-sided for an error bar."""

    minutes: float
    opponent: str
    games: str
    elo: float | None
    error: float


def read_match(line: str) -> Match:
    """Parse a line of standard input."""
    seconds, opponent, wins, losses, draws, elo, error = line.rstrip("\n").split("\t")
    return Match(
        float(seconds) / 60,
        opponent,
        f"+{wins} ={draws} -{losses}",
        None if "n/a" in (elo, error) else float(elo),
        0 if error == "n/a" else float(error),
    )


def round_numbers(exponents: range) -> list[float]:
    """List 1, 2 and 5 times each power of ten."""
    return [digit * 10**exponent for exponent in exponents for digit in (1, 2, 5)]


class Axes:
    """Minutes on a logarithmic scale, and Elo on one that includes 0 and every error bar."""

    def __init__(self, matches: list[Match]) -> None:
        """Fit both to the matches."""
        self.first = min(match.minutes for match in matches) / 1.3
        self.last = max(match.minutes for match in matches) * 1.3
        ends = [0] + [(match.elo or 0) + side * (match.error + 1) for match in matches for side in (-1, 1)]
        self.step = next(
            step for step in round_numbers(range(9)) if max(ends) - min(ends) <= MOST_GRID_LINES * step
        )
        self.lowest = math.floor(min(ends) / self.step) * self.step
        self.highest = math.ceil(max(ends) / self.step) * self.step

    def x(self, minutes: float) -> float:
        """Return the place of a time."""
        return round(
            LEFT + (RIGHT - LEFT) * math.log(minutes / self.first) / math.log(self.last / self.first), 1
        )

    def y(self, elo: float) -> float:
        """Return the place of a rating."""
        return round(BOTTOM - (BOTTOM - TOP) * (elo - self.lowest) / (self.highest - self.lowest), 1)


def label(x: float, y: float, text: str, anchor: str = "middle", colour: str = INK) -> str:
    """Draw a text."""
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{colour}">{escape(text)}</text>'


def draw_axes(axes: Axes, matches: list[Match]) -> list[str]:
    """Draw the grid, with a stronger line where the two sides are level, and mark each time."""
    parts = [label((LEFT + RIGHT) / 2, HEIGHT - 12, "minutes from random weights, with making the data")]
    for elo in range(axes.lowest, axes.highest + 1, axes.step):
        parts.append(f'<path d="M{LEFT} {axes.y(elo)}H{RIGHT}" stroke="{GRID if elo else INK}"/>')
        parts.append(label(LEFT - 8, axes.y(elo) + 4, f"{elo:+}" if elo else "0", "end"))
    times = sorted({float(f"{match.minutes:.2g}") for match in matches})
    return [*parts, *(label(axes.x(minutes), BOTTOM + 18, f"{minutes:g}") for minutes in times)]


def draw_series(axes: Axes, matches: list[Match], colour: str) -> list[str]:
    """Draw one opponent's line, with its 95% error bars."""
    parts, points = [], []
    for match in matches:
        if match.elo is None:
            continue
        x, y = axes.x(match.minutes), axes.y(match.elo)
        top, bottom = axes.y(match.elo + match.error), axes.y(match.elo - match.error)
        points.append(f"{x},{y}")
        parts.append(f'<path d="M{x} {top}V{bottom}m-4 0h8M{x} {top}m-4 0h8" stroke="{colour}"/>')
        parts.append(f'<circle cx="{x}" cy="{y}" r="3.5" fill="{colour}"/>')
        parts.append(label(x + 8, y + 16, f"{match.elo:+.0f}", "start", colour))
    return [*parts, f'<polyline points="{" ".join(points)}" fill="none" stroke="{colour}" stroke-width="2"/>']


def draw(matches: list[Match], title: str) -> str:
    """Return the whole picture. It has its own background, so that it suits a dark page too."""
    axes = Axes(matches)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"',
        f'  viewBox="0 0 {WIDTH} {HEIGHT}" font-family="sans-serif" font-size="13">',
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="white"/>',
        f'<g font-size="15" font-weight="bold">{label(LEFT, 24, title, "start")}</g>',
        *draw_axes(axes, matches),
    ]
    opponents = list(dict.fromkeys(match.opponent for match in matches))
    for index, opponent in enumerate(opponents):
        colour = COLOURS[index % len(COLOURS)]
        parts.append(
            label(LEFT + index * (RIGHT - LEFT) // len(opponents), 48, f"against {opponent}", "start", colour)
        )
        parts += draw_series(axes, [match for match in matches if match.opponent == opponent], colour)
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    """Write the picture and print the table."""
    path, title = sys.argv[1:]
    matches = sorted(map(read_match, sys.stdin), key=lambda match: match.minutes)
    Path(path).write_text(draw(matches, title), encoding="utf-8")
    print("| Minutes | Opponent | Games | Elo, 95% |\n|---|---|---|---|")
    for match in matches:
        elo = "n/a" if match.elo is None else f"{match.elo:+.0f} ± {match.error:.0f}"
        print(f"| {match.minutes:.2f} | {match.opponent} | {match.games} | {elo} |")


if __name__ == "__main__":
    main()
