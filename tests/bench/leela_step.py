"""Time a Leela training step beside minimal_lczero's, and print positions a second and their ratios.

The peer's own model and training_step run on one batch that is already in memory, without Lightning's
loop. plyline runs end to end, from the chunks. Both leave out the first step. Run it with a Python that has
torch and numpy.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import types
from pathlib import Path

import torch

# The peer allocates large buffers in every step, and is spared page faults when glibc keeps freed memory.
PEER_MALLOC = f"glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold={64 << 30}:glibc.malloc.hugetlb=1"
PEER_SETTINGS = ["as-written", "channels-last", "channels-last-bf16"]


def peer_net(arguments):
    lightning = types.ModuleType("pytorch_lightning")
    lightning.LightningModule = type("LightningModule", (torch.nn.Module,), {"log": lambda *_: None})
    sys.modules["pytorch_lightning"] = lightning
    sys.path.insert(0, str(arguments.minimal_lczero))
    from pt_net import LeelaZeroNet

    return LeelaZeroNet(arguments.filters, arguments.blocks, 8, 1.0, 1.6, 0.5, 0.2, "adam", 1e-3)


def time_peer_here(arguments):
    torch.set_num_threads(arguments.threads)
    net, size, setting = peer_net(arguments), arguments.batch_size, arguments.peer_setting
    planes = (torch.rand(size, 112, 8, 8) < 0.05).float()
    policy = torch.full((size, 1858), 1 / 30).masked_fill(torch.rand(size, 1858) > 30 / 1858, -1)
    outcomes = torch.rand(size, 3).softmax(1)
    optimiser = net.configure_optimizers()
    if setting != "as-written":
        net.to(memory_format=torch.channels_last)
        planes = planes.contiguous(memory_format=torch.channels_last)
        optimiser = torch.optim.Adam(net.parameters(), fused=True)
    batch = (planes, policy, outcomes, outcomes, torch.rand(size, 1) * 100)
    ends = []
    for step in range(arguments.steps + 1):
        with torch.autocast("cpu", torch.bfloat16, enabled=setting.endswith("bf16")):
            loss = net.training_step(batch, step)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        ends.append(time.perf_counter())
    return arguments.steps * size / (ends[-1] - ends[0])


def time_peer(setting):
    command = [sys.executable, *sys.argv, "--peer-setting", setting]
    return float(subprocess.check_output(command, env={**os.environ, "GLIBC_TUNABLES": PEER_MALLOC}))


def time_ours(arguments, flags):
    net = f"leela:filters={arguments.filters},blocks={arguments.blocks}"
    both = ["--quiet", "--net", net, "--batch-size", str(arguments.batch_size)]
    streaming = [arguments.bin / "batch-stream", *both, "--shuffle-buffer-size", "4096", arguments.data]
    with tempfile.TemporaryDirectory() as run, subprocess.Popen(streaming, stdout=subprocess.PIPE) as stream:
        training = [arguments.bin / "train-step", *both, "--run", run, "--threads", str(arguments.threads)]
        training += ["--steps", str(arguments.steps + 2), "--log-every", "1", *flags]
        subprocess.run(training, stdin=stream.stdout, check=True)
        lines = Path(run, "metrics.jsonl").read_text(encoding="utf-8").splitlines()
    # The last step's time includes the checkpoint.
    ends = [json.loads(line)["seconds"] for line in lines[:-1]]
    return arguments.steps * arguments.batch_size / (ends[-1] - ends[0])


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minimal-lczero", type=Path, required=True, help="its checkout")
    parser.add_argument("--data", required=True, help="Leela chunks")
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[2] / "build/bin")
    parser.add_argument("--peer", action="append", choices=PEER_SETTINGS, help="default: all")
    parser.add_argument("--peer-setting", help=argparse.SUPPRESS)
    for name, default in {"filters": 128, "blocks": 10, "batch-size": 256, "steps": 4}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    return parser.parse_args()


def main():
    arguments = parse_arguments()
    if arguments.peer_setting:
        print(time_peer_here(arguments))
        return
    speeds = {}
    for _ in range(arguments.repeats):
        speeds.setdefault("plyline, mixed", []).append(time_ours(arguments, ["--mixed-precision"]))
        speeds.setdefault("plyline, float32", []).append(time_ours(arguments, []))
        for setting in arguments.peer or PEER_SETTINGS:
            speeds.setdefault(f"peer, {setting}", []).append(time_peer(setting))
    ours = statistics.median(speeds["plyline, mixed"])
    for name, values in speeds.items():
        median = statistics.median(values)
        print(f"{name:26} {median:7.0f} ({min(values):.0f}-{max(values):.0f})  mixed is {ours / median:.2f}x")


if __name__ == "__main__":
    main()
