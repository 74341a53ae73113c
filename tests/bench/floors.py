"""Print the speed at which a row of train-speed would meet this CPU's ceilings.

The stages of a step take their turns, each at its ceiling, and all traffic to memory hides behind them unless
it takes longer itself. For an NNUE, standard input is a stream, whose first batch gives the counts.
"""

import argparse
import array
import json
import sys
from pathlib import Path

from first_batch import BATCH_SIZE, NO_FEATURE, first_payload

# The first layer's width, and a position's multiplications in a step: of floats, and of 16-bit integers.
NNUES = {
    "sf15.1": (1024, 1024 * 16 + 3 * (30 * 32 + 32), 2 * 1024 * 16),
    "sf19": (1024, 3 * (64 * 32 + 128), 3 * 1024 * 32),
    "sf12": (256, 3 * (32 * 32 + 32), 3 * 512 * 32),
    **{f"chess768-{width}": (width, 3 * 2 * width, 0) for width in (128, 512, 1024)},
}
TRAINING_FLOPS = 6  # For each multiplication of a forward pass: it, and two in the backward one.
# Winograd's F(4x4, 3x3) multiplies 36 points of 4 tiles for each pair of channels. The heads are small.
LEELA_PRODUCTS = 36 * 4 * (112 * 128 + 21 * 128 * 128 + 128 * 80)
LOADER_BYTES = 2 * 32 + 132  # A record into the shuffle window and out of it, and its place in a batch.


def first_batch_rows() -> tuple[list[int], list[tuple[bool, int]]]:
    """Return the active rows of every view in the first batch: those of pieces, and those of relations."""
    payload = first_payload()
    views = 2 * BATCH_SIZE
    pieces = [row for row in array.array("H", payload[: views * 32 * 2]) if row != NO_FEATURE]
    rest = payload[views * 32 * 2 + BATCH_SIZE * 4 :]
    stored, counts = array.array("H", rest[: views * 128 * 2]), rest[views * 128 * 2 :]
    relations = [
        (place < counts[2 * view + 1], stored[128 * view + place])
        for view in range(views if counts else 0)
        for place in range(counts[2 * view])
    ]
    return pieces, relations


def nnue_seconds(width: int, float_products: int, integer_products: int, ceilings: dict[str, float]) -> float:
    """Return one core's least time for a position."""
    rows, relations = first_batch_rows()
    used_weights = (len(set(rows)) + len(set(relations))) * width
    dense = BATCH_SIZE * 2 * (float_products / ceilings["flops"] + integer_products / ceilings["int16_ops"])
    # 16 bits each way, but 8 for a relation's weights.
    sparse = (len(rows) * (2 + 2) + len(relations) * (1 + 2)) * width / ceilings["l1_bytes"]
    optimiser = used_weights / ceilings["roots_and_divisions"]
    # A weight is read for the forward pass, and then it and its two moments are read and written.
    memory = used_weights * 4 * 7 / ceilings["memory_bytes"]
    return max(dense + sparse + optimiser, memory) / BATCH_SIZE


def main() -> None:
    """Print samples a second."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("row", choices=[*NNUES, "loader", "leela"])
    parser.add_argument("ceilings", type=Path, help="lines from cpu-ceilings, of which the best counts")
    parser.add_argument("cores", type=int)
    options = parser.parse_args()
    tries = [json.loads(line) for line in options.ceilings.read_text(encoding="utf-8").splitlines()]
    ceilings = {name: max(figures[name] for figures in tries) for name in tries[0]}
    if options.row == "loader":
        speed = ceilings["memory_bytes"] / LOADER_BYTES
    elif options.row == "leela":
        speed = options.cores * ceilings["flops"] / (LEELA_PRODUCTS * TRAINING_FLOPS)
    else:
        speed = options.cores / nnue_seconds(*NNUES[options.row], ceilings)
    sys.stdout.write(f"{speed:.0f}\n")


if __name__ == "__main__":
    main()
