"""Time one run of batch-stream or of nnue-pytorch's loader, for train-speed, and print positions a second.

Both read the same binpack file with filters off, shuffle, and make batches of 16,384 that are thrown
away. Each has one core, and start-up is left out. Time is CPU time, so that other work counts less.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

BATCH_SIZE = 16384
PEER_FEATURES = {"sf15.1": b"HalfKAv2_hm", "sf19": b"Full_Threats+PP_3Wide+HalfKAv2_hm"}
PEER_WARM_UP_BATCHES = 64  # One of its shuffle buffers.
OUR_WARM_UP_BATCHES = 230  # One of its windows.


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("net", choices=PEER_FEATURES)
    parser.add_argument("binpack", type=Path)
    parser.add_argument("--rounds", type=int, required=True, help="of a shuffle buffer or window")
    side = parser.add_mutually_exclusive_group(required=True)
    side.add_argument("--nnue-pytorch", type=Path, help="time this checkout, with its loader built")
    side.add_argument("--bin", type=Path, help="time the batch-stream in this folder")
    return parser.parse_args()


def cpu_seconds() -> float:
    """Return the CPU time of this process's threads and of its finished children."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def our_speed(arguments: argparse.Namespace) -> float:
    """Return positions a second, from the difference between a short stream and a long one."""
    timed = arguments.rounds * OUR_WARM_UP_BATCHES
    command = [arguments.bin / "batch-stream", "--quiet", "--net", arguments.net, "--no-filters"]
    command += ["--threads", "1", arguments.binpack, "--batches"]
    seconds = []
    for batches in (OUR_WARM_UP_BATCHES, OUR_WARM_UP_BATCHES + timed):
        start = cpu_seconds()
        subprocess.run([*command, str(batches)], stdout=subprocess.DEVNULL, check=True)
        seconds.append(cpu_seconds() - start)
    return timed * BATCH_SIZE / (seconds[1] - seconds[0])


def peer_speed(arguments: argparse.Namespace) -> float:
    """Return positions a second of the loader alone, with no conversion to tensors."""
    os.chdir(arguments.nnue_pytorch)
    sys.path.insert(0, str(Path.cwd()))
    from data_loader import config, stream  # noqa: PLC0415 - found only in the peer's folder

    no_filters = config.DataloaderSkipConfig(filtered=False, wld_filtered=False, soft_early_fen_skipping=0)
    handle = stream.create_sparse_batch_stream(
        PEER_FEATURES[arguments.net],
        1,
        [str(arguments.binpack)],
        BATCH_SIZE,
        cyclic=True,
        config=no_filters,
        ddp_config=config.DataloaderDDPConfig(),
    )
    timed = arguments.rounds * PEER_WARM_UP_BATCHES
    for batches in (PEER_WARM_UP_BATCHES, timed):
        start = cpu_seconds()
        for _ in range(batches):
            stream.destroy_sparse_batch(stream.fetch_next_sparse_batch(handle))
    seconds = cpu_seconds() - start
    stream.destroy_sparse_batch_stream(handle)
    return timed * BATCH_SIZE / seconds


def main() -> None:
    """Run one side."""
    arguments = parse_arguments()
    arguments.binpack = arguments.binpack.resolve()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    sys.stdout.write(f"{our_speed(arguments) if arguments.bin else peer_speed(arguments):.0f}\n")


if __name__ == "__main__":
    main()
