"""Writes tests/data/syzygy/endgames.pgn and .tsv with python-chess.

Usage: make_endgames.py TABLES FOLDER [GAMES]

The games are of random moves, mostly captures where there are any, and all claim to be drawn. The table has a
line for each position before a move: its FEN, its result by the tables, and the plies to mate where a bare
king is mated, or else "-".
"""

import pathlib
import random
import sys

import chess
import chess.pgn
import chess.syzygy

STARTS = [
    "4k3/3r1p2/8/8/3R4/8/4Q3/4K3 b - - 0 50",
    "8/1p3k2/8/2n5/3P4/8/2R2K2/8 w - - 0 50",
    "8/4k3/4b3/3q4/2B5/8/3R4/4K3 w - - 0 50",
]


def random_game(rng):
    board = chess.Board(rng.choice(STARTS))
    while not board.is_game_over() and len(board.move_stack) < 24:
        captures = [move for move in board.legal_moves if board.is_capture(move)]
        board.push(rng.choice(captures if captures and rng.random() < 0.7 else list(board.legal_moves)))
    return board


def lines_of(tables, board):
    lines, result, plies = [], 0, None
    while board.move_stack:
        board.pop()
        result, plies = -result, plies and plies + 1
        pieces = chess.popcount(board.occupied)
        if pieces <= 4:
            dtz = tables.probe_dtz(board)
            result = ((dtz > 0) - (dtz < 0)) * (abs(dtz) + board.halfmove_clock <= 100)
            if pieces <= 3 and not board.pawns:
                plies = abs(dtz) if result else None
        lines.insert(0, f"{board.fen()}\t{result}\t{plies or '-'}\n")
    return lines


def main():
    rng = random.Random(1)
    folder = pathlib.Path(sys.argv[2])
    games, lines = [], []
    with chess.syzygy.open_tablebase(sys.argv[1]) as tables:
        for _ in range(int(sys.argv[3]) if len(sys.argv) > 3 else 16):
            board = random_game(rng)
            if not board.is_checkmate():
                game = chess.pgn.Game.from_board(board)
                game.headers["Result"] = "1/2-1/2"
                games.append(f"{game}\n\n")
                lines += lines_of(tables, board)
    (folder / "endgames.pgn").write_text("".join(games))
    (folder / "endgames.tsv").write_text("".join(lines))


if __name__ == "__main__":
    main()
