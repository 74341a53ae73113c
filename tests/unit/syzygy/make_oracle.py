"""Prints tests/data/syzygy/python-chess.tsv. Usage: make_oracle.py TABLES [COUNT]

Each line has a seeded position of three or four pieces, and python-chess's result and DTZ for it.
"""

import random
import sys

import chess
import chess.syzygy

SPECIAL = [
    "k7/1Q6/1K6/8/8/8/8/8 b - - 100 90",
    "k7/8/1K6/8/8/8/8/6Q1 w - - 99 90",
    "k7/8/1K6/8/8/8/8/6Q1 w - - 100 90",
    "k7/2Q5/1K6/8/8/8/8/8 b - - 3 90",
    "8/8/8/8/pP6/8/5K2/7k b - b3 0 60",
    "8/8/8/8/pP6/8/5K2/7k b - - 0 60",
    "8/8/4k3/8/8/4K3/8/8 w - - 7 60",
]


def random_board(rng):
    while True:
        board = chess.Board(None)
        letters = ["K", "k", *rng.choices("QRBNPPqrbnpp", k=rng.choice([1, 2, 2, 2]))]
        for letter, square in zip(letters, rng.sample(chess.SQUARES, len(letters)), strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(letter))
        board.turn = rng.random() < 0.5
        board.halfmove_clock = rng.choice([0, rng.randrange(100), rng.randrange(80, 100)])
        board.fullmove_number = 60
        if board.is_valid():
            return board


def verdict(tables, board):
    if board.is_checkmate():
        return -1, 0
    dtz = tables.probe_dtz(board)
    in_time = abs(dtz) + board.halfmove_clock <= 100
    return ((dtz > 0) - (dtz < 0)) * in_time, abs(dtz)


def main():
    rng = random.Random(1)
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 500
    with chess.syzygy.open_tablebase(sys.argv[1]) as tables:
        for board in [*map(chess.Board, SPECIAL), *(random_board(rng) for _ in range(count))]:
            print(board.fen(), *verdict(tables, board), sep="\t")


if __name__ == "__main__":
    main()
