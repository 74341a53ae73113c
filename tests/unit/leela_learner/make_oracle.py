"""Writes tests/data/leela/oracle.pt: a tiny SE-ResNet in PyTorch, a batch, its losses and their gradient.

Usage: python make_oracle.py OUT. It shares no code with plyline, and works in float64.
"""

import sys

import torch
from torch import nn
from torch.nn import functional

FILTERS = 4


def policy_offsets():
    """For each of the 1858 moves, its place in the head's 80 planes."""
    lines = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)]
    jumps = [(1, 2), (2, 1), (2, -1), (1, -2), (-1, -2), (-2, -1), (-2, 1), (-1, 2)]
    steps = [(x * n, y * n) for x, y in lines for n in range(1, 8)] + jumps
    offsets = []
    for start in range(64):
        for end in range(64):
            step = (end % 8 - start % 8, end // 8 - start // 8)
            if step in steps:
                offsets.append(64 * steps.index(step) + start)
    for file in range(8):
        for turn in (-1, 0, 1):
            if 0 <= file + turn < 8:
                offsets += [64 * (64 + 3 * (turn + 1) + piece) + 48 + file for piece in (2, 0, 1)]
    return offsets


class Normed(nn.Conv2d):
    def __init__(self, inputs, outputs, side):
        super().__init__(inputs, outputs, side, padding="same", bias=False)
        self.norm = nn.BatchNorm2d(outputs)
        nn.init.uniform_(self.norm.weight, 0.5, 1.5)
        nn.init.uniform_(self.norm.bias, -0.3, 0.3)

    def forward(self, boards):
        return self.norm(super().forward(boards)).relu()


class Block(nn.Module):
    def __init__(self):
        super().__init__()
        self.first = Normed(FILTERS, FILTERS, 3)
        self.second = nn.Conv2d(FILTERS, FILTERS, 3, padding=1, bias=False)
        self.squeeze = nn.Linear(FILTERS, FILTERS, bias=False)
        self.excite = nn.Linear(FILTERS, 2 * FILTERS, bias=False)

    def forward(self, boards):
        branch = self.second(self.first(boards))
        excited = self.excite(self.squeeze(branch.mean((2, 3))).relu())[..., None, None]
        return (boards + excited[:, :FILTERS].sigmoid() * branch + excited[:, FILTERS:]).relu()


class Head(nn.Module):
    def __init__(self, outputs):
        super().__init__()
        self.convolution = Normed(FILTERS, 2, 1)
        self.hidden = nn.Linear(128, 6)
        self.output = nn.Linear(6, outputs)

    def forward(self, boards):
        return self.output(self.hidden(self.convolution(boards).flatten(1)).relu())


def main():
    torch.manual_seed(1)
    policy_head = {"hidden": Normed(FILTERS, FILTERS, 3), "output": nn.Conv2d(FILTERS, 80, 3, padding=1)}
    parts = {
        "stem": Normed(112, FILTERS, 3),
        "blocks": nn.Sequential(Block(), Block()),
        "policy": nn.ModuleDict(policy_head),
        "value": Head(3),
        "moves_left": Head(1),
    }
    net = nn.ModuleDict(parts)
    nn.init.constant_(net.moves_left.output.bias, 12)
    weights = {name: tensor.clone() for name, tensor in net.state_dict().items()}

    planes = torch.rand(3, 112, 8, 8) < 0.15
    planes[:, 109] = True
    shares = torch.rand(3, 1858).masked_fill(torch.rand(3, 1858) > 0.03, 0)
    batch = {
        "planes": planes,
        "rule50": torch.tensor([0, 0.25, 0.9]),
        "policy": (shares / shares.sum(1, keepdim=True)).masked_fill(shares == 0, -1).half(),
        "result": torch.tensor([[1.0, 0], [0, 1], [-1, 0]]),
        "best": torch.tensor([[0.4, 0.3], [-0.1, 0.6], [0.2, 0.1]]),
        "plies_left": torch.tensor([8.0, 90, 0]),
    }

    def outcomes(name):
        lead, draw = batch[name].double().T
        return torch.stack([(1 + lead - draw) / 2, draw, (1 - lead - draw) / 2], 1)

    net.double()
    boards = planes.double()
    boards[:, 109] *= batch["rule50"][:, None, None]
    tower = net.blocks(net.stem(boards))
    targets = batch["policy"].double()
    logits = net.policy.output(net.policy.hidden(tower)).flatten(1)[:, policy_offsets()]
    policy = functional.cross_entropy(logits.masked_fill(targets < 0, -1e4), targets.relu())
    value = functional.cross_entropy(net.value(tower), 0.2 * outcomes("best") + 0.8 * outcomes("result"))
    plies = net.moves_left(tower).relu()[:, 0]
    moves_left = functional.huber_loss(plies / 20, batch["plies_left"].double() / 20, delta=0.5)
    total = policy + 1.6 * value + 0.5 * moves_left
    total.backward()
    saved = {
        "weights": weights,
        "batch": batch,
        "losses": torch.stack([policy, value, moves_left, total]).detach().float(),
        "gradient": {name: tensor.grad.float() for name, tensor in net.named_parameters()},
        "statistics": {name: tensor.float() for name, tensor in net.named_buffers()},
    }
    torch.save(saved, sys.argv[1])


if __name__ == "__main__":
    main()
