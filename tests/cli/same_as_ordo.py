"""Check that a report of ordo-rank says what Ordo's does: same_as_ordo.py OURS ORDOS RUNS POINTS.

The layout must be the same byte for byte. Ratings may differ by POINTS, or by one in their
last printed digit; players of equal rating may come in any order; and figures that come from
RUNS simulations may differ by their noise.
"""

import csv
import math
import re
import sys
from pathlib import Path

NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
EXACT, RATING, SPREAD, CONFIDENCE = "exact", "rating", "spread", "confidence"
KINDS = {"RATING": RATING, "OppAvg": RATING, "ERROR": SPREAD, "OppErr": SPREAD}

# Each cell by where it belongs, with how closely it must agree.
Cells = dict[tuple[str, ...], tuple[str, str]]


def shape(text: str) -> list[str]:
    """Return the lines in any order, each number as a run of # with its decimal point."""

    def mask(number: re.Match[str]) -> str:
        whole, point, fraction = number.group().partition(".")
        return "#" * len(whole) + point + "#" * len(fraction)

    if text.startswith('"'):
        return [re.sub(r'"[^"]*"|[-+]?\d+(?=[.,]|$)|\d', "#", line) for line in text.split("\n")]
    return sorted(re.sub(r" *[-+]?\d+(?:\.\d+)?", mask, line) for line in text.split("\n"))


def row_cells(name: str, headings: list[str], values: list[str]) -> Cells:
    """Return one player's cells. CFS is against the next row, so it has no owner."""
    pairs = zip(headings, values, strict=True)
    return {(name, key): (KINDS.get(key, EXACT), cell) for key, cell in pairs if key != "CFS(%)"}


def list_cells(rows: list[tuple[str, str, list[str]]], headings: list[str]) -> Cells:
    """Return the cells of a rating list, given each row's rank, name and values."""
    cells: Cells = {}
    for place, (rank, name, values) in enumerate(rows):
        cells |= row_cells(name, headings, values)
        cells[str(place), "rank"] = (EXACT, rank)
        cells[str(place), "rating"] = (RATING, values[0])
        if "CFS(%)" in headings:
            cells[str(place), "CFS"] = (CONFIDENCE, values[headings.index("CFS(%)")])
    return cells


def table_cells(text: str) -> Cells:
    """Return the cells of the text table."""
    table, footer = text.strip("\n").split("\n\n")
    heading, *lines = [line.rsplit(":", 1) for line in table.split("\n")]
    rows = [(start[:4], start[4:], rest.split()) for start, rest in lines]
    cells = list_cells(rows, heading[1].split())
    for line in footer.split("\n"):
        for kind, value in zip((RATING, SPREAD), NUMBER.findall(line), strict=False):
            cells[line[:5], kind] = (kind, value)
    return cells


def matrix_cells(text: str) -> Cells:
    """Return the cells of either matrix, by the two names."""
    rows = list(csv.reader(text.splitlines()))[1:]
    is_triangle = len(rows[0]) < len(rows[-1])
    cells: Cells = {}
    for row in rows:
        for other, value in zip(rows, row[2:], strict=False):
            names = (row[1], other[1])
            if is_triangle:
                cells[tuple(sorted(names))] = (SPREAD, value)
            else:
                cells[names] = (CONFIDENCE, value)
    return cells


def head_to_head_cells(text: str) -> Cells:
    """Return the cells of the report by opponent."""
    cells: Cells = {}
    player = ""
    for line in text.splitlines():
        parts = line.split(" : ")
        if found := re.fullmatch(r" *\d+\) (.*?) +(\S+)", parts[0]):
            player = found[1]
            cells[player, "rating"] = (RATING, found[2])
            cells[player, "record"] = (EXACT, parts[1])
        elif len(parts) > 1 and "games" not in parts[1]:
            cells[player, parts[0], "record"] = (EXACT, parts[1])
            for kind, value in zip((RATING, SPREAD, CONFIDENCE), parts[2].split(","), strict=False):
                cells[player, parts[0], kind] = (kind, value.strip())
    return cells


def all_cells(text: str) -> Cells:
    """Return the cells of any report."""
    if text.startswith('"#"'):
        heading, *rows = csv.reader(text.splitlines())
        return list_cells([(row[0], row[1], row[2:]) for row in rows], heading[2:])
    if text.startswith('"N"'):
        return matrix_cells(text)
    if text.startswith("Head"):
        return head_to_head_cells(text)
    return {("all",): (EXACT, text)} if text.startswith("Group") else table_cells(text)


def agree(kind: str, ours: str, ordos: str, simulations: int, points: float) -> bool:
    """Return whether two cells are as close as their kind requires."""
    if kind == EXACT or not NUMBER.fullmatch(ours) or not NUMBER.fullmatch(ordos):
        return ours == ordos
    # Each side's deviation has a relative noise of 1 / sqrt(2 * simulations).
    noise = 4 / math.sqrt(max(simulations, 1))
    allowed = {
        RATING: max(points, 10.0 ** -len(ordos.partition(".")[2])),
        SPREAD: noise * float(ordos),
        CONFIDENCE: 1 + 25 * noise,  # The steepest that CFS can change with the deviation.
    }
    return abs(float(ours) - float(ordos)) <= allowed[kind] + 1e-9


def main() -> None:
    """Exit with the first difference, if there is one."""
    ours, ordos = (Path(path).read_bytes().decode() for path in sys.argv[1:3])
    if shape(ours) != shape(ordos):
        sys.exit(f"the layouts differ:\n{ours}\n{ordos}")
    our_cells, ordos_cells = all_cells(ours), all_cells(ordos)
    if our_cells.keys() != ordos_cells.keys():
        sys.exit(f"only one side has {our_cells.keys() ^ ordos_cells.keys()}")
    for key, (kind, value) in ordos_cells.items():
        if not agree(kind, our_cells[key][1], value, int(sys.argv[3]), float(sys.argv[4])):
            sys.exit(f"{key}: {our_cells[key][1]} where Ordo has {value}")


if __name__ == "__main__":
    main()
