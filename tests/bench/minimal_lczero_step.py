"""Run minimal_lczero's 128x10 net, the peer of train-speed's leela rows, and print "step N" after each.

Its own model and training_step run on one batch that is already in memory, without Lightning's loop.
Unless it is to run as written, it gets channels last, fused Adam, and bfloat16 if the CPU has it.
"""

import argparse
import sys
import types
from pathlib import Path

import torch
from halfkp_pytorch import has_bf16


def peer_net(arguments):
    lightning = types.ModuleType("pytorch_lightning")
    lightning.LightningModule = type("LightningModule", (torch.nn.Module,), {"log": lambda *_: None})
    sys.modules["pytorch_lightning"] = lightning
    sys.path.insert(0, str(arguments.minimal_lczero))
    from pt_net import LeelaZeroNet

    return LeelaZeroNet(128, 10, 8, 1.0, 1.6, 0.5, 0.2, "adam", 1e-3)


def train(arguments):
    torch.set_num_threads(arguments.threads)
    net, size, is_tuned = peer_net(arguments), arguments.batch_size, not arguments.as_written
    planes = (torch.rand(size, 112, 8, 8) < 0.05).float()
    policy = torch.full((size, 1858), 1 / 30).masked_fill(torch.rand(size, 1858) > 30 / 1858, -1)
    outcomes = torch.rand(size, 3).softmax(1)
    optimiser = net.configure_optimizers()
    if is_tuned:
        net.to(memory_format=torch.channels_last)
        planes = planes.contiguous(memory_format=torch.channels_last)
        optimiser = torch.optim.Adam(net.parameters(), fused=True)
    batch = (planes, policy, outcomes, outcomes, torch.rand(size, 1) * 100)
    for step in range(1, arguments.steps + 1):
        with torch.autocast("cpu", torch.bfloat16, enabled=is_tuned and has_bf16()):
            loss = net.training_step(batch, step)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        print("step", step, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("minimal_lczero", type=Path, help="its checkout")
    parser.add_argument("--as-written", action="store_true")
    for name in ("batch-size", "steps", "threads"):
        parser.add_argument(f"--{name}", type=int, required=True)
    train(parser.parse_args())


if __name__ == "__main__":
    main()
