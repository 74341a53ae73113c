"""q_values.py GAME FOLDER: replays a game in DouZero's own package, which must be on PYTHONPATH, and prints
the value of each move by the three .ckpt files of FOLDER, loaded as its evaluator loads them.

q_values.tsv is its output for game.txt and the weights of tests/unit/douzero/sample_play.cpp.
"""

import sys
from pathlib import Path

import torch
from douzero.env.env import get_obs
from douzero.env.game import GameEnv
from douzero.evaluation.deep_agent import DeepAgent

RANKS = dict(zip("3456789TJQKA2BR", [*range(3, 15), 17, 20, 30], strict=True))
SEATS = ["landlord", "landlord_down", "landlord_up"]


def cards(text):
    return [RANKS[letter] for letter in text.strip("-")]


class Replayer:
    def __init__(self, seat, folder, turns):
        self.model = DeepAgent(seat, folder / f"{seat}.ckpt").model
        self.turns = turns

    def act(self, infoset):
        _, turn, seat, _, played = next(self.turns)
        observed = get_obs(infoset)
        inputs = [torch.from_numpy(observed[key]).float() for key in ("z_batch", "x_batch")]
        values = self.model(*inputs, return_value=True)["values"]
        print(f"1\t{turn}\t{seat}\t{values[infoset.legal_actions.index(cards(played))].item():.7f}")
        return cards(played)


deal, *lines = [line.split() for line in Path(sys.argv[1]).read_text().splitlines()]
turns = iter(lines)
game = GameEnv({seat: Replayer(seat, Path(sys.argv[2]), turns) for seat in SEATS})
game.card_play_init({**dict(zip(SEATS, map(cards, deal[1:]), strict=True)), "three_landlord_cards": []})
while not game.game_over:
    game.step()
