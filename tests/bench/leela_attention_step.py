"""Train the independent PyTorch model of an attention net, and print "step N" after each step.

It is the peer of leela-attention-speed. Its one batch is already in memory, and its optimiser is fused AdamW,
since PyTorch has no fused one with Nesterov's momentum.
"""

import argparse
import sys
from pathlib import Path

import torch

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "unit" / "leela_learner"))
from attention_model import Batch, Objective, losses, make_net  # noqa: E402


def random_batch(size):
    is_illegal = torch.rand(size, 1858) > 30 / 1858
    shares = torch.rand(size, 1858).masked_fill(is_illegal, 0)
    planes = (torch.rand(size, 112, 64) < 0.05).float()
    targets = (torch.rand(size, 2) / 2 for _ in range(3))
    return Batch(
        planes, shares / shares.sum(1, True), is_illegal, *targets, torch.rand(size) * 100, torch.ones(size)
    )


def train(arguments):
    torch.set_num_threads(arguments.threads)
    torch.set_flush_denormal(True)
    net, batch = make_net(arguments.net, arguments.way.endswith("sdpa")), random_batch(arguments.batch_size)
    optimiser = torch.optim.AdamW(net.parameters(), 1e-5, (0.9, 0.98), 1e-7, 1e-4, fused=True)
    find_losses = torch.compile(losses, fullgraph=True) if arguments.way.startswith("compiled") else losses
    for step in range(1, arguments.steps + 1):
        optimiser.zero_grad()
        with torch.autocast("cpu", enabled=arguments.precision == "bfloat16"):
            loss = find_losses(net, batch, Objective())[-1]
        loss.backward()
        torch.nn.utils.clip_grad_norm_(net.parameters(), 10, foreach=True)
        optimiser.step()
        print("step", step, flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--net", required=True, help="as for train-step, with every size stated")
    parser.add_argument("--way", choices=["eager", "eager-sdpa", "compiled", "compiled-sdpa"], required=True)
    parser.add_argument("--precision", choices=["float32", "bfloat16"], required=True)
    for name in ("batch-size", "steps", "threads"):
        parser.add_argument(f"--{name}", type=int, required=True)
    train(parser.parse_args())


if __name__ == "__main__":
    main()
