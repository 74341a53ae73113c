"""Prints a line of JSON for each V6 record of the chunks that are named, by lc0's layout."""

import gzip
import json
import struct
import sys

MOVES = 1858
RECORD = struct.Struct(f"<2I{MOVES}f832s8s15fI2H2f")

for path in sys.argv[1:]:
    with gzip.open(path) as chunk:
        for version, input_format, *fields in RECORD.iter_unpack(chunk.read()):
            planes, scalars, _, q, _, d, _, m, plies_left, result_q, result_d = fields[MOVES : MOVES + 11]
            record = {
                "version": version,
                "format": input_format,
                "planes": (planes + scalars).hex(),
                "policy": {index: share for index, share in enumerate(fields[:MOVES]) if share >= 0},
                "best": [q, d, m],
                "result": [result_q, result_d, plies_left],
                "played_index": fields[-4],
                "best_index": fields[-3],
            }
            print(json.dumps(record).replace("NaN", "null"))
