"""Time nnue-pytorch's feature transformer, forward and backward, with fused Adam on its weights.

Standard input is a stream of a Stockfish net that is 1024 wide. The dense layers, the factoriser and the
loader are left out, so nnue-pytorch itself is slower than this.
"""

import argparse
import importlib
import statistics
import sys
import time
import types
from pathlib import Path

import torch
from first_batch import BATCH_SIZE, NO_FEATURE, first_payload

WIDTH, BUCKETS = 1024, 8
PIECE_ROWS = 22528
MOST_PIECES, MOST_RELATIONS = 32, 128
LABEL_BYTES = 4


def load_transformer(checkout):
    """Its parent packages need much that a machine with only PyTorch lacks, so they are not imported."""
    package = types.ModuleType("feature_transformer")
    package.__path__ = [str(checkout / "model/modules/feature_transformer")]
    sys.modules[package.__name__] = package
    return importlib.import_module("feature_transformer.double_ft_functions").double_feature_transform


def active_rows(payload):
    """Return [position][side][place], with each list ending in -1s."""

    def lists_at(offset, length):
        stored = torch.frombuffer(payload, dtype=torch.uint16, count=2 * BATCH_SIZE * length, offset=offset)
        return stored.int().view(BATCH_SIZE, 2, length)

    pieces = lists_at(0, MOST_PIECES)
    rows = pieces.where(pieces != NO_FEATURE, -1)
    start = BATCH_SIZE * (4 * MOST_PIECES + LABEL_BYTES)
    if len(payload) > start:
        relations = lists_at(start, MOST_RELATIONS)
        counts = torch.frombuffer(payload, dtype=torch.uint8, offset=start + BATCH_SIZE * 4 * MOST_RELATIONS)
        is_low = torch.arange(MOST_RELATIONS) < counts.view(BATCH_SIZE, 2, 2)[:, :, 1:]
        numbers = PIECE_ROWS + relations.where(is_low, relations + relations[is_low].max() + 1)
        rows = torch.cat([rows, numbers.where(relations != NO_FEATURE, -1)], dim=2)
    return rows.gather(2, (rows < 0).int().argsort(dim=2, stable=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="of nnue-pytorch at 9f72946")
    parser.add_argument("--rows", type=int, required=True, help="of the net")
    parser.add_argument("--device", default="cuda:0")
    parser.add_argument("--positions", type=int, default=BATCH_SIZE, help="of the batch, that a step takes")
    parser.add_argument("--reps", type=int, default=50)
    options = parser.parse_args()
    transform = load_transformer(options.checkout)
    rows = active_rows(bytearray(first_payload()))[: options.positions].to(options.device)
    sides = [rows[:, side].contiguous() for side in (0, 1)]
    with torch.device(options.device):
        weight = torch.empty(options.rows, WIDTH + BUCKETS).uniform_(-0.01, 0.01).requires_grad_()
        bias = torch.zeros(WIDTH + BUCKETS, requires_grad=True)
        is_white = torch.randint(2, (len(rows), 1)).float()
        buckets = torch.randint(BUCKETS, (len(rows),))
        gradients = [torch.randn(len(rows), columns) for columns in (WIDTH, 1, 1)]
    optimiser = torch.optim.Adam([weight, bias], lr=1e-5, fused=True)
    # On a GPU it must not fall back to its slow layers unseen.
    backend = "fused" if weight.is_cuda else "torch"

    def time_steps(steps):
        start = time.perf_counter()
        for _ in range(steps):
            outputs = transform(is_white, 1 - is_white, *sides, buckets, weight, bias, 1.0, WIDTH, backend)
            torch.autograd.backward(outputs, gradients)
            optimiser.step()
            optimiser.zero_grad()
        bias[0].item()
        return steps * len(rows) / (time.perf_counter() - start)

    time_steps(1)
    print(f"{statistics.median(time_steps(max(options.reps // 3, 1)) for _ in range(3)):.0f} samples/s")


if __name__ == "__main__":
    main()
