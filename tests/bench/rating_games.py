"""Write games for rating-speed: rating_games.py PLAYERS GAMES REACH PLIES.

Players meet at random, or with REACH above 0 only those within that many rungs of a ladder.
Games come in pairs with colours swapped. PLIES made-up moves with comments follow the tags.
"""

import math
import random
import sys
import textwrap

POINTS_PER_LOGIT = 175
WHITE_ADVANTAGE = 30


def result(lead: float) -> str:
    """Return a game's result, with half of the games between equals drawn."""
    score = 1 / (1 + math.exp(-(lead + WHITE_ADVANTAGE) / POINTS_PER_LOGIT))
    return ("0-1", "1/2-1/2", "1-0")[(random.random() < score) + (random.random() < score)]


def main() -> None:
    """Write the games to standard output."""
    players, games, reach, plies = map(int, sys.argv[1:])
    random.seed(1)
    ratings = [random.gauss(2 * rung, 20) if reach else random.gauss(0, 150) for rung in range(players)]
    turns = (f"{move}. Nf3 {{+0.31/11 0.30s}} Nf6 {{-0.25/12 0.28s}}" for move in range(1, plies // 2 + 1))
    moves = "".join(line + "\n" for line in textwrap.wrap(" ".join(turns), 79))
    for pair in range(games // 2):
        if reach:
            one = random.randrange(players - 1)
            other = min(one + random.randint(1, reach), players - 1)
        else:
            one, other = random.sample(range(players), 2)
        for white, black in ((one, other), (other, one)):
            outcome = result(ratings[white] - ratings[black])
            sys.stdout.write(
                f'[Event "Benchmark"]\n[Site "?"]\n[Date "2026.01.01"]\n[Round "{pair + 1}"]\n'
                f'[White "engine-{white}"]\n[Black "engine-{black}"]\n[Result "{outcome}"]\n\n'
                f"{moves}{outcome}\n\n"
            )


if __name__ == "__main__":
    main()
