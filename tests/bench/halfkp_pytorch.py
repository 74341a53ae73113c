"""HalfKP 256x2-32-32 in plain PyTorch, the peer of train-speed's sf12 row.

It prints "step N loss X" as it trains, and whoever runs it keeps the time. All batches
are decoded before the first step, by nnue-pytorch's loader, so the steps hold no loading.
Run it in a built nnue-pytorch checkout, where that loader looks for its library.
The model runs eagerly because torch.compile makes it slower on a CPU.
"""

import argparse
import importlib
import itertools
import sys
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

BATCH_SIZE = 16384
PREPARED_BATCHES = 16
LOG_EVERY = 10
WIDTH = 256
ROWS_PER_KING = 641
OWN_KING_PLANE = 10  # The loader's planes: 2 * piece type, plus 1 for an enemy piece.
PLANES = 12
ROTATE = 63
SCORE_PER_OUTPUT = 600.0
SCORE_PER_LOGIT = 361.0


class Batch(NamedTuple):
    """Two bags of rows for each position, the mover's first, and the score to learn."""

    rows: Tensor
    offsets: Tensor
    scores: Tensor


def halfkp_rows(planes: Tensor, squares: Tensor) -> Tensor:
    """Return one side's rows for pieces already turned to its view."""
    king = (squares * (planes == OWN_KING_PLANE)).sum(dim=1, keepdim=True)
    return ROWS_PER_KING * king + 1 + 64 * planes + squares


def to_halfkp(white_moves: Tensor, white_view: Tensor, scores: Tensor) -> Batch:
    """Turn White's HalfKAv2_hm indices, padded with -1, into both sides' HalfKP bags.

    Those indices mirror a board whose white king is on files a-d, and it stays mirrored.
    """
    planes = torch.where(white_view >= 0, white_view // 64 % PLANES, PLANES)
    squares = white_view % 64
    white = halfkp_rows(planes, squares)
    black = halfkp_rows(planes ^ 1, squares ^ ROTATE)
    mover = torch.where(white_moves > 0, white, black)
    other = torch.where(white_moves > 0, black, white)
    active = (planes < OWN_KING_PLANE).repeat_interleave(2, dim=0)
    rows = torch.stack([mover, other], dim=1).flatten(0, 1)[active]
    sizes = active.sum(dim=1)
    return Batch(rows.int(), (sizes.cumsum(dim=0) - sizes).int(), scores)


def prepare_batches(binpack: Path) -> list[Batch]:
    """Decode shuffled batches with every position filter off."""
    sys.path.insert(0, str(Path.cwd()))
    loader = importlib.import_module("data_loader")
    no_filters = loader.DataloaderSkipConfig(filtered=False, wld_filtered=False, soft_early_fen_skipping=0)
    stream = loader.SparseBatchDataset("HalfKAv2_hm", [str(binpack)], BATCH_SIZE, config=no_filters)
    return [
        to_halfkp(white_moves, white_view, scores)
        for white_moves, _, white_view, _, _, scores, _ in itertools.islice(stream, PREPARED_BATCHES)
    ]


def has_bf16() -> bool:
    """Tell whether this CPU multiplies bf16 itself; emulated, it is slower than fp32."""
    flags = Path("/proc/cpuinfo").read_text(encoding="utf-8").split()
    return "avx512_bf16" in flags or "bf16" in flags


class Head(nn.Module):
    """Everything after the sparse layer, up to the loss."""

    def __init__(self, *, use_bf16: bool) -> None:
        """Make the sparse layer's bias and the three dense layers."""
        super().__init__()
        self.use_bf16 = use_bf16
        self.bias = nn.Parameter(torch.zeros(WIDTH))
        self.layers = nn.Sequential(
            nn.Hardtanh(0, 1),
            nn.Linear(2 * WIDTH, 32),
            nn.Hardtanh(0, 1),
            nn.Linear(32, 32),
            nn.Hardtanh(0, 1),
            nn.Linear(32, 1),
        )

    def forward(self, sums: Tensor, scores: Tensor) -> Tensor:
        """Return the mean squared error between the two chances of a win."""
        with torch.autocast("cpu", dtype=torch.bfloat16, enabled=self.use_bf16):
            output = self.layers((sums + self.bias).view(-1, 2 * WIDTH))
        predicted = torch.sigmoid(output.float() * (SCORE_PER_OUTPUT / SCORE_PER_LOGIT))
        return nn.functional.mse_loss(predicted, torch.sigmoid(scores / SCORE_PER_LOGIT))


def train(batches: list[Batch], steps: int) -> None:
    """Train from fresh weights, going round the batches."""
    sparse = nn.EmbeddingBag(64 * ROWS_PER_KING, WIDTH, mode="sum")
    nn.init.normal_(sparse.weight, std=0.01)
    head = Head(use_bf16=has_bf16())
    optimiser = torch.optim.Adam([sparse.weight, *head.parameters()], fused=True)
    for step, batch in zip(range(1, steps + 1), itertools.cycle(batches), strict=False):
        loss = head(sparse(batch.rows, batch.offsets), batch.scores)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step % LOG_EVERY == 0:
            sys.stdout.write(f"step {step} loss {loss.item():.5f}\n")
            sys.stdout.flush()


def main() -> None:
    """Train on the binpack named on the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binpack", type=Path)
    parser.add_argument("--steps", type=int, required=True)
    parser.add_argument("--threads", type=int, required=True)
    options = parser.parse_args()
    torch.set_num_threads(options.threads)
    torch.manual_seed(1)
    train(prepare_batches(options.binpack), options.steps)


if __name__ == "__main__":
    main()
