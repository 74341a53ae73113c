#!/usr/bin/env python3
"""Check that net-eval, found on the PATH, says of a Leela net what lc0 does.

The answers come from a real lc0, which needs its recordreplay back end, or from a file that --save wrote.
It prints the largest differences, and exits 1 if one is beyond its tolerance.
"""

import argparse
import itertools
import json
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

QUESTIONS = [
    "startpos",
    "startpos moves e2e4",
    "startpos moves e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1 g8f6 d2d3",
    "startpos moves g1f3 g8f6 f3g1 f6g8 g1f3",
    "startpos moves e2e4 a7a6 e4e5 f7f5",
    "r3k2r/pppq1ppp/2npbn2/2b1p3/2B1P3/2NPBN2/PPPQ1PPP/R3K2R b Kq - 7 12",
    "rnbqkbnr/ppp1pppp/8/8/3pP3/5N2/PPPP1PPP/RNBQKB1R b KQkq e3 0 3",
    "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3 0 1",
    "1r2k1n1/P1P4P/8/8/8/8/8/R3K3 w Q - 0 41",
    "4k3/8/8/8/8/8/1p4p1/R1N1K2R b - - 3 55",
    "8/2k5/8/3n4/8/5R2/2K5/8 w - - 97 130",
    "8/6k1/5p2/7p/R6P/6P1/6K1/r7 b - - 80 99 moves a1a2 g2f3",
]
# These have history, Black to move, castling, promotions and a high rule-50 count.
FEW_QUESTIONS = [QUESTIONS[index] for index in (4, 8, 9, 11)]
FILLS = ["no", "fen_only"]
# Of float32 sums in another order. lc0 prints P, in percent, after an approximate softmax.
TOLERANCES = {"logit": 1e-4, "q": 1e-5, "d": 1e-5, "m": 1e-3, "percent": 0.06}
# lc0 has the king take its rook. No other piece has such a move in QUESTIONS.
CASTLING = {"e1h1": "e1g1", "e1a1": "e1c1", "e8h8": "e8g8", "e8a8": "e8c8"}
MOVE_LINE = re.compile(r"info string ([a-h][1-8][a-h][1-8]\w?) .*\(P: *([\d.]+)%\)")


def chosen_heads(flags: argparse.Namespace) -> dict[str, str]:
    return {key: name for key in ("policy_head", "value_head") if (name := getattr(flags, key))}


def ask_lc0(flags: argparse.Namespace, fill: str, question: str) -> dict:
    """Return q, d, m, the legal moves' logits from the highest down, and their percents by move."""
    backend = f"{flags.backend}({','.join(f'{key}={name}' for key, name in chosen_heads(flags).items())})"
    with tempfile.TemporaryDirectory() as folder:
        record = Path(folder) / "record"
        command = [flags.lc0, f"--weights={flags.net}", f"--history-fill={fill}", "--policy-softmax-temp=1"]
        command += ["--backend=recordreplay", f'--backend-opts=record_file="{record}",{backend}']
        command += ["--verbose-move-stats", "--threads=1", "--minibatch-size=1", "--max-prefetch=0"]
        pipe = subprocess.PIPE
        with subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True
        ) as engine:
            kind = "" if question.startswith("startpos") else "fen "
            print(f"position {kind}{question}\ngo nodes 1", file=engine.stdin, flush=True)
            said = ""
            for line in engine.stdout:
                said += line
                if line.startswith(("bestmove", "error")):
                    break
            engine.communicate("quit\n")
        if "bestmove" not in said:
            sys.exit(f"lc0 has no move for {question}:\n{said}")
        data = record.read_bytes()
    (count,) = struct.unpack_from("<i", data, 8)
    q, d, m, *logits = (float(f"{value:.7g}") for value in struct.unpack_from(f"<{count}f", data, 12))
    percents = {CASTLING.get(move, move): float(percent) for move, percent in MOVE_LINE.findall(said)}
    logits.sort(reverse=True)
    return {
        "question": question,
        "fill": fill,
        "q": q,
        "d": d,
        "m": m,
        "logits": logits,
        "percents": percents,
    }


def ask_net_eval(flags: argparse.Namespace, fill: str, questions: list[str]) -> list[dict]:
    command = ["net-eval", "--json", "--history-fill", fill, flags.net]
    command += [f"--{key}={name}" for key, name in chosen_heads(flags).items()]
    lines = subprocess.check_output(command, input="\n".join(questions), text=True).splitlines()
    return [json.loads(line) for line in lines]


def differences(ours: dict, theirs: dict) -> dict[str, float]:
    percents = {move["move"]: 100 * move["probability"] for move in ours["policy"]}
    if percents.keys() != theirs["percents"].keys():
        sys.exit(f"the legal moves differ in {theirs['question']}")
    return {
        "logit": max(
            abs(move["logit"] - z) for move, z in zip(ours["policy"], theirs["logits"], strict=True)
        ),
        "q": abs(ours["value"] - theirs["q"]),
        "d": abs(ours["wdl"][1] - theirs["d"]),
        "m": abs((ours["moves_left"] or 0) - theirs["m"]),
        "percent": max(abs(percent - theirs["percents"][move]) for move, percent in percents.items()),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("net")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--lc0", help="the program")
    source.add_argument("--answers", type=Path, help="lc0's answers for this net, from --save")
    parser.add_argument("--backend", default="blas", help="lc0's (default blas)")
    parser.add_argument(
        "--fill", action="append", choices=[*FILLS, "always"], help="default: no and fen_only"
    )
    parser.add_argument("--few", action="store_true", help="ask lc0 about four positions only")
    parser.add_argument("--policy-head", help="of a net that has several")
    parser.add_argument("--value-head", help="likewise")
    parser.add_argument("--within", type=float, help="one tolerance for logits, value and moves left")
    parser.add_argument("--save", type=Path, help="write lc0's answers here")
    flags = parser.parse_args()

    if flags.answers:
        answers = [json.loads(line) for line in flags.answers.read_text().splitlines()]
    else:
        questions = FEW_QUESTIONS if flags.few else QUESTIONS
        answers = [ask_lc0(flags, fill, question) for fill in flags.fill or FILLS for question in questions]
    if flags.save:
        flags.save.write_text("".join(json.dumps(one, separators=(",", ":")) + "\n" for one in answers))

    found = []
    for fill, group in itertools.groupby(answers, lambda answer: answer["fill"]):
        theirs = list(group)
        ours = ask_net_eval(flags, fill, [answer["question"] for answer in theirs])
        found += [differences(*pair) for pair in zip(ours, theirs, strict=True)]
    tolerances = TOLERANCES | dict.fromkeys(("logit", "q", "d", "m") if flags.within else (), flags.within)
    status = 0
    for name, tolerance in tolerances.items():
        largest, question = max((one[name], a["question"]) for one, a in zip(found, answers, strict=True))
        verdict = "" if largest <= tolerance else f", beyond {tolerance} in {question}"
        print(f"{name}: {len(answers)} answers differ by at most {largest:.1e}{verdict}")
        status |= bool(verdict)
    return status


if __name__ == "__main__":
    sys.exit(main())
