"""Reads folders of V6 chunks for the tests of chunk-label.

leela_outcomes.py FOLDER
    prints each record's result and plies left.
leela_outcomes.py FOLDER DEBLUNDERED THRESHOLD WIDTH
    fails unless the second folder is the first with the rule of lc0's rescorer applied,
    and prints the number of blunders.
"""

import gzip
import math
import pathlib
import struct
import sys

RECORD_BYTES, FLAGS, VALUES, OUTCOME = 8356, 8278, 8280, 8304


def records(path):
    chunk = gzip.decompress(path.read_bytes())
    return [chunk[start : start + RECORD_BYTES] for start in range(0, len(chunk), RECORD_BYTES)]


def outcome(record):
    plies, q, d = struct.unpack_from("<3f", record, OUTCOME)
    return [q, d, plies]


def deblundered(game, threshold, width):
    outcomes, blunders, carried = [], 0, outcome(game[-1])
    for record in reversed(game):
        _, best_q, _, best_d, _, best_m, _, _, _, played_q = struct.unpack_from("<10f", record, VALUES)
        gap = best_q - played_q
        decisive = best_q > -1 and played_q < 1 and (best_q == 1 and record[FLAGS] & 8 or played_q == -1)
        if decisive or gap > threshold - width / 2:
            share = 1 if decisive or not width else min(1, (gap - threshold) / width + 0.5)
            carried = [
                old + share * (new - old) for old, new in zip(carried, [best_q, best_d, best_m], strict=True)
            ]
            blunders += 1
        outcomes.insert(0, carried if blunders else outcome(record))
        carried = [-carried[0], carried[1], carried[2] + 1]
    return outcomes, blunders


def check(old, new, threshold, width):
    outcomes, blunders = deblundered(old, threshold, width)
    for before, after, expected in zip(old, new, outcomes, strict=True):
        assert before[:OUTCOME] == after[:OUTCOME] and before[OUTCOME + 12 :] == after[OUTCOME + 12 :]
        for got, wanted in zip(outcome(after), expected, strict=True):
            assert math.isclose(got, wanted, abs_tol=1e-3), (outcome(after), expected)
    return blunders


def main():
    paths = sorted(pathlib.Path(sys.argv[1]).rglob("*.gz"), key=lambda path: (len(path.name), path.name))
    if len(sys.argv) == 2:
        for path in paths:
            for q, _, plies in map(outcome, records(path)):
                print(f"{q + 0:g}\t{plies:g}")
    else:
        other, settings = pathlib.Path(sys.argv[2]), [float(word) for word in sys.argv[3:]]
        print(sum(check(records(path), records(other / path.name), *settings) for path in paths))


if __name__ == "__main__":
    main()
