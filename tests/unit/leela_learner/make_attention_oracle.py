"""Writes tests/data/leela/attention-oracle.json: attention_model.py's losses and gradients, in float64.

Usage: python make_attention_oracle.py OUT. To keep the file small, weights and planes come from noise(),
which attention_test.cpp has too, and a gradient is stored as its length and its products with some noise.
"""

import json
import math
import sys
from dataclasses import asdict

import torch
from attention_model import Batch, Objective, losses, make_net

HEADS = "value-channels=2,value-hidden=6,moves-left-channels=3,moves-left-hidden=5,policy-width=10"
BODY = "leela:body=attention,width=12,heads=2,ffn=14"
SMOLGEN = "smolgen-channels=3,smolgen-hidden=7,smolgen-generator=5"
POLICY_LAYER = "policy-layers=1,policy-layer-heads=2,policy-layer-qkv=8,policy-layer-ffn=9"
CASES = {
    "DenseWithEveryHead": (
        f"{BODY},layers=2,qkv=12,position-code=3,embedding-ffn=11,{SMOLGEN},{HEADS},"
        "policy-heads=vanilla/optimistic/soft/opponent/named-x,policy-own-embedding=0/0/1/0/0,"
        "policy-qk=10/6/8/4/4,value-heads=winner/q/st/named-y,value-error=0/1/1/1,value-bins=0/7/8/3",
        Objective(),
    ),
    "MapWithOtherWeights": (
        f"{BODY},layers=1,qkv=8,embedding=map,activation=relu,ffn-activation=squared-relu,{SMOLGEN},{HEADS},"
        "policy-heads=vanilla/optimistic/soft,policy-qk=6,value-heads=winner/q/st,value-error=1,value-bins=5",
        Objective(0.7, 1.3, 3, 0, 0.5, 2.5, 1.1, 0.6, 0.8, 1.7, 0.4),
    ),
    "BareWithAPolicyLayer": (
        "leela:body=attention,width=12,heads=3,ffn=14,layers=1,qkv=12,embedding=map,gates=0,smolgen=0,"
        "ffn-activation=swish,moves-left=0,value-channels=2,value-hidden=6,value-error=1,value-bins=9,"
        f"policy-width=10,policy-qk=6,{POLICY_LAYER}",
        Objective(),
    ),
    "MishResNet": (
        f"leela:filters=6,blocks=2,se-channels=4,activation=mish,policy=attention,{HEADS},policy-qk=6,"
        f"{POLICY_LAYER}",
        Objective(value_loss_weight=1.6, moves_left_loss_weight=0.5),
    ),
}
PROJECTIONS = 3
KNOWS_LEGAL_MOVES, KNOWS_PLIES_LEFT = 1, 4


def noise(name, count):
    """Return multiples of 2^-15 from -1 to 1."""
    state, values = 0, []
    for letter in name.encode():
        state = (state * 131 + letter) % 2**64
    for _ in range(count):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        values.append((state >> 48) / 2**15 - 1)
    return torch.tensor(values, dtype=torch.float64)


def centre_and_spread(name, tensor):
    """Some gates are negative, no ReLU hides the moves left, and some samples surprise the head st."""
    if name.endswith("gate.weight"):
        return 0.5 if "multiplying" in name else 0, 0.8
    if tensor.dim() > 1:
        return 0, round(math.sqrt(3 / tensor[0].numel()), 2)
    centres = {"moves_left.output.bias": 12, "value.st.error.bias": -2.5}
    return 1 if name.endswith("norm.weight") else centres.get(name, 0), 0.4


def stored_batch():
    """It has a move of one visit in a thousand, moves of none, each promotion, and old kinds of record."""
    moves = [[*range(sample, 1792, 190 + sample), *range(1792 + sample, 1858, 11)] for sample in range(6)]
    visits = [[300, 0, 1, 99, 0, 200, 50, 25, 25, 0] + [50] * 6] * 5 + [[0] * 3 + [1000] + [0] * 12]
    visits[3] = [40] * 15 + [400]
    return {
        "known": [7, 7, 3, 0, 7, 5],
        "rule50": [0, 0.25, 0.9, 0.5, 0.1, 0.03],
        "moves": moves,
        "shares": [[count / 1000 for count in sample] for sample in visits],
        "result": [[1, 0], [0, 1], [-1, 0], [1, 0], [-1, 0], [0, 1]],
        "best": [[0.41, 0.3], [-0.1, 0.6], [-1, 0], [1, 0], [0.23, 0.1], [0, 1]],
        "short_term": [[0.9, 0.05], [-0.3, 0.5], [-0.8, 0.1], [1, 0], [0.55, 0.2], [0.3, 0.6]],
        "plies_left": [8, 90, 0, 0, 17, 0],
    }


def model_batch(stored):
    known = torch.tensor(stored["known"])
    reals = {name: torch.tensor(values).double() for name, values in stored.items()}
    planes = (noise("planes", len(known) * 112 * 64) > 0.75).double().view(-1, 112, 64)
    planes[:, 109] = reals["rule50"][:, None]
    moves, nothing = torch.tensor(stored["moves"]), torch.zeros(len(known), 1858).double()
    is_illegal = (nothing.scatter(1, moves, 1) == 0) & (known & KNOWS_LEGAL_MOVES > 0)[:, None]
    targets = (reals[name] for name in ("result", "best", "short_term", "plies_left"))
    shares = nothing.scatter(1, moves, reals["shares"])
    return Batch(planes, shares, is_illegal, *targets, known & KNOWS_PLIES_LEFT > 0)


def rounded(values):
    return [float(f"{value.item():.8g}") if abs(value) > 1e-12 else 0 for value in values]


def answers(spelling, objective, batch):
    net = make_net(spelling).double()
    for name, tensor in net.named_parameters():
        centre, spread = centre_and_spread(name, tensor)
        tensor.data = (centre + spread * noise(name, tensor.numel())).float().double().view_as(tensor)
    found = losses(net, batch, objective)
    found[-1].backward()
    tensors = {}
    for name, tensor in net.named_parameters():
        gradient = (torch.zeros_like(tensor) if tensor.grad is None else tensor.grad).flatten()
        products = noise("along " + name, PROJECTIONS * len(gradient)).view(PROJECTIONS, -1) @ gradient
        tensors[name] = [*centre_and_spread(name, tensor), *rounded([gradient.norm(), *products])]
    flags = " ".join(f"{key.replace('_', '-')}={value}" for key, value in asdict(objective).items())
    return {"net": spelling, "flags": flags, "losses": rounded(found), "tensors": tensors}


def main():
    stored = stored_batch()
    batch = model_batch(stored)
    saved = {"batch": stored} | {name: answers(*case, batch) for name, case in CASES.items()}
    with open(sys.argv[1], "w") as file:
        print(json.dumps(saved, separators=(",", ":")).replace('],"', '],\n"'), file=file)


if __name__ == "__main__":
    main()
