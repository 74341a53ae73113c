"""Time batch-stream against nnue-pytorch's loader on the features of Stockfish's current net.

Both read the same binpack file with filters off, shuffle, and make batches of 16,384 that are thrown
away. Each has one core, and start-up is left out. Time is CPU time, so that other work counts less.
"""

import argparse
import os
import statistics
import subprocess
import sys
from pathlib import Path

BATCH_SIZE = 16384
NET = "sf-dev-2026-08"
PEER_FEATURES = b"Full_Threats+PP_3Wide+HalfKAv2_hm"
PEER_WARM_UP_BATCHES = 64  # One of its shuffle buffers.
OUR_WARM_UP_BATCHES = 230  # One of its windows.
KEEP_FREED_MEMORY = "glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=17179869184:glibc.malloc.hugetlb=1"


def parse_arguments() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binpack", type=Path)
    parser.add_argument("nnue_pytorch", type=Path, help="a checkout with its loader built")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer-batches", type=int, default=128)
    parser.add_argument("--batches", type=int, default=2 * OUR_WARM_UP_BATCHES)
    return parser.parse_args()


def cpu_seconds() -> float:
    """Return the CPU time of this process's threads and of its finished children."""
    times = os.times()
    return times.user + times.system + times.children_user + times.children_system


def our_speed(arguments: argparse.Namespace) -> float:
    """Return positions a second, from the difference between a short stream and a long one."""
    build = Path(os.environ.get("PLYLINE_BUILD", Path(__file__).resolve().parents[2] / "build"))
    command = [build / "bin/batch-stream", "--quiet", "--net", NET, "--no-filters"]
    command += ["--threads", "1", arguments.binpack, "--batches"]
    environment = {**os.environ, "GLIBC_TUNABLES": ""}
    seconds = []
    for batches in (OUR_WARM_UP_BATCHES, OUR_WARM_UP_BATCHES + arguments.batches):
        start = cpu_seconds()
        subprocess.run([*command, str(batches)], stdout=subprocess.DEVNULL, env=environment, check=True)
        seconds.append(cpu_seconds() - start)
    return arguments.batches * BATCH_SIZE / (seconds[1] - seconds[0])


def peer_speed(arguments: argparse.Namespace) -> float:
    """Return positions a second of the loader alone, with no conversion to tensors."""
    from data_loader import config, stream  # noqa: PLC0415 - found only in the peer's folder

    no_filters = config.DataloaderSkipConfig(filtered=False, wld_filtered=False, soft_early_fen_skipping=0)
    handle = stream.create_sparse_batch_stream(
        PEER_FEATURES,
        1,
        [str(arguments.binpack)],
        BATCH_SIZE,
        cyclic=True,
        config=no_filters,
        ddp_config=config.DataloaderDDPConfig(),
    )
    for batches in (PEER_WARM_UP_BATCHES, arguments.peer_batches):
        start = cpu_seconds()
        for _ in range(batches):
            stream.destroy_sparse_batch(stream.fetch_next_sparse_batch(handle))
    seconds = cpu_seconds() - start
    stream.destroy_sparse_batch_stream(handle)
    return arguments.peer_batches * BATCH_SIZE / seconds


def main() -> None:
    """Run the two in turn and print a row for each."""
    if os.environ.get("GLIBC_TUNABLES") != KEEP_FREED_MEMORY:
        os.environ["GLIBC_TUNABLES"] = KEEP_FREED_MEMORY
        os.execv(sys.executable, [sys.executable, *sys.argv])
    arguments = parse_arguments()
    arguments.binpack = arguments.binpack.resolve()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:1])
    os.chdir(arguments.nnue_pytorch)
    sys.path.insert(0, str(Path.cwd()))

    ours, peers = [], []
    for _ in range(arguments.repeats):
        ours.append(our_speed(arguments))
        peers.append(peer_speed(arguments))
    for name, runs in (("nnue-pytorch", peers), ("batch-stream", ours)):
        median = statistics.median(runs)
        sys.stdout.write(f"{name}: {median:,.0f} ({min(runs):,.0f}-{max(runs):,.0f}) pos/s\n")
    ratio = statistics.median(ours) / statistics.median(peers)
    sys.stdout.write(f"ratio: {ratio:.2f}\n")


if __name__ == "__main__":
    main()
