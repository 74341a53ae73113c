#!/usr/bin/env python3
"""Times batch-stream --net leela beside minimal_lczero's loader, and measures its memory.

The data is CHUNKS' .gz files (V6, input format 1), linked over and over. Both programs run on one
core, and speed is kept records for a second of CPU, after start-up. The peer is spared its shuffle
buffer and its worker processes; batch-stream shuffles, and writes checksummed frames.
This Python needs what the peer imports: numpy, deflate, zstandard and tqdm.
"""

import argparse
import gzip
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TOOLS = Path(os.environ.get("PLYLINE_BUILD", Path(__file__).resolve().parents[2] / "build")) / "bin"
BATCH = 1024
BUFFER = 2**19
RECORD_BYTES = 8356


def link_chunks(chunks, folder, count):
    """Returns `count` files that repeat `chunks`, a thousand to a directory."""
    paths = [folder / str(number // 1000) / f"training.{number}.gz" for number in range(count)]
    for number, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        if number < len(chunks):
            shutil.copyfile(chunks[number], path)
        else:
            os.link(paths[number % len(chunks)], path)
    return paths


def stream_usage(data, skip, records, threads=1):
    flags = f"--quiet --net leela --batch-size {BATCH} --batches {records // BATCH} --skip-factor {skip}"
    command = [TOOLS / "batch-stream", *flags.split(), "--threads", str(threads), data]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status != 0:
        sys.exit("batch-stream failed")
    return usage


def our_speed(data, skip, records):
    """From the difference of two runs, which have the same start-up and the same unused last window."""
    short, long = (stream_usage(data, skip, count) for count in (records, 3 * records))
    return 2 * records / (long.ru_utime + long.ru_stime - short.ru_utime - short.ru_stime)


def peer_speed(pipeline, files, skip, batches):
    generator = pipeline.data_generator(list(files), BATCH, skip, validation=False)
    next(generator)
    start = time.process_time()
    for _ in range(batches):
        next(generator)
    return batches * BATCH / (time.process_time() - start)


def spread(speeds):
    return f"{statistics.median(speeds):,.0f} ({min(speeds):,.0f}-{max(speeds):,.0f})"


def compare_speeds(peer, chunks, work, repeats):
    sys.path.insert(0, str(peer))
    import new_data_pipeline

    records = sum(len(gzip.decompress(chunk.read_bytes())) // RECORD_BYTES for chunk in chunks)
    copies = max(1, BUFFER // records)
    files = link_chunks(chunks, work / "speed", copies * len(chunks))
    pack = work / "speed.chunkpack"
    subprocess.run([TOOLS / "chunk-convert", "--quiet", work / "speed", "-o", pack], check=True)
    records *= copies
    sizes = (sum(file.stat().st_size for file in files), pack.stat().st_size)
    print(f"{records:,} records: {sizes[0] / records:.0f} bytes in gzip, {sizes[1] / records:.0f} packed")

    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    for skip, peer_batches in ((1, 64), (32, 16)):
        theirs, from_gzip, from_pack = [], [], []
        for _ in range(repeats):
            theirs.append(peer_speed(new_data_pipeline, files, skip, peer_batches))
            from_gzip.append(our_speed(work / "speed", skip, records // skip))
            from_pack.append(our_speed(pack, skip, records))
        for name, ours in (("gzip", from_gzip), ("chunkpack", from_pack)):
            ratio = statistics.median(ours) / statistics.median(theirs)
            print(f"skip {skip}, {name}: peer {spread(theirs)}, ours {spread(ours)}, ratio {ratio:.2f}")
    os.sched_setaffinity(0, cores)


def measure_memory(chunks, work):
    link_chunks(chunks, work / "many", 100_000)
    for threads in (1, 4, 16):
        peak = stream_usage(work / "many", 1, 3 * BUFFER, threads).ru_maxrss * 1024
        print(f"100,000 files, a buffer of {BUFFER:,}, {threads} threads: {peak / 1e6:.0f} MB at the peak")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("chunks", metavar="CHUNKS", nargs="+", type=Path, help="directories of chunks")
    parser.add_argument("--minimal-lczero", type=Path, help="its checkout; without it no speed is measured")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-memory", action="store_true")
    arguments = parser.parse_args()
    chunks = sorted(chunk for folder in arguments.chunks for chunk in folder.rglob("*.gz"))
    if not chunks:
        parser.error("there are no .gz files")
    with tempfile.TemporaryDirectory() as work:
        if not arguments.no_memory:
            measure_memory(chunks, Path(work))
        if arguments.minimal_lczero:
            compare_speeds(arguments.minimal_lczero, chunks, Path(work), arguments.repeats)


if __name__ == "__main__":
    main()
