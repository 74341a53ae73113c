"""Usage: kills.py training|export|match KILLS SEED TRIPWIRE MOCK_ENGINE DATA

Kills the tools of a job again and again until it is done, and compares its results with an unbroken job's.
That is a round. Rounds follow until there have been so many kills, and one at each kind of moment.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from victims import Moment, Victims

NAMING = "linkat,rename"

GRANT_MOMENT = Moment("trainer: granting a ring", "sendmsg", delay=200)
# Those that need something to resume follow the ones that leave it.
TRAINER_MOMENTS = [
    Moment("trainer: starting", "start", delay=3000),
    Moment("trainer: making a socket", "listen"),
    GRANT_MOMENT,
    Moment("trainer: writing a checkpoint", "write", "/checkpoints/", count=4),
    Moment("trainer: syncing a checkpoint", "fsync", "/checkpoints/", count=2),
    Moment("trainer: naming a checkpoint", NAMING, "/checkpoints/", count=2, delay=50),
    Moment("trainer: pruning", "unlink", "/checkpoints/step-", count=2),
    Moment("trainer: writing metrics", "write", "/metrics.jsonl", count=8),
    Moment("trainer: trimming metrics", "rename", "/metrics.jsonl"),
    Moment("trainer: replacing its settings", "rename", "/settings"),
    Moment("trainer: writing events", "write", "tfevents", count=8),
    Moment("trainer: trimming events", "truncate", "tfevents", delay=50),
    Moment("trainer: reading a checkpoint", "read", "/checkpoints/", count=6),
    Moment("trainer: stepping or validating", "write", "/metrics.jsonl", count=8, delay=3000),
]
LAST_TRAINER_MOMENT = Moment("trainer: writing its outcome", NAMING, "/outcome")
PRODUCER_MOMENTS = [
    Moment("producer: starting", "start", delay=3000),
    Moment("producer: reading data", "read", "/data/", count=3),
    Moment("producer: making batches", "poll", count=30, delay=500),
]
RING_MOMENT = Moment("producer: taking a ring", "recvmsg", delay=200)
FRAME_MOMENT = Moment("producer: writing a frame", "write", "pipe:", count=20)
EXPORTER_MOMENTS = [
    Moment("exporter: at any instruction", "start", delay=5000),
    Moment("exporter: reading", "read", "/checkpoints/", count=6),
    Moment("exporter: writing", "write", "/nets/", count=3),
    Moment("exporter: syncing", "fsync", "/nets", count=6),
    Moment("exporter: replacing", "rename", "nets/", count=3),
]
MATCH_MOMENTS = [
    Moment("match: starting", "start", delay=3000),
    Moment("match: starting an engine", "setpgid", count=4, delay=300),
    Moment("match: playing", "write", "pipe:", count=150, delay=500),
    Moment("match: writing a game", "write", ".pgn", count=3),
    Moment("match: mending its file", "read", ".pgn", count=3, delay=100),
]
LAST_MATCH_MOMENT = Moment("match: syncing", "fdatasync", ".pgn")

MOST_ROUNDS_TO_LAND = 8
STEPS = 400
LEELA = "leela:filters=8,blocks=1,se-ratio=2,value-channels=2,value-hidden=8,moves-left=0"


class Training:
    """A run on a direct pipe, behind a relay or with --listen. With one producer each is repeatable."""

    moments = [*TRAINER_MOMENTS, LAST_TRAINER_MOMENT, *PRODUCER_MOMENTS, RING_MOMENT, FRAME_MOMENT]
    routes = ["listen", "pipe", "relay"]

    def __init__(self, victims, _, data):
        self.victims = victims
        nnue = data / "games.binpack", ["--shuffle-memory", "4M", "--random-fen-skipping", 1]
        leela = data / "leela/games-v1.chunkpack", ["--skip-factor", 2]
        self.recipes = [
            ("chess768:hidden=16", "ranger", *nnue),
            (LEELA, "adam", *leela),
            ("chess768:hidden=16,output-buckets=2", "rangerlite", *nnue),
            ("chess768:hidden=16", "sgd", *nnue),
        ]

    def play_round(self, number):
        net, optimiser, data, stream_flags = self.recipes[number % len(self.recipes)]
        self.producer = [
            "batch-stream",
            "--net",
            net,
            "--batch-size",
            16,
            "--threads",
            2,
            *stream_flags,
            data,
        ]
        self.trainer = ["train-step", "--net", net, "--batch-size", 16, "--threads", 2, "--steps", STEPS]
        self.trainer += ["--optimizer", optimiser, "--schedule", "cosine", "--average-every", 7]
        self.trainer += ["--save-every", 11, "--keep-checkpoints", 1, "--log-every", 2]
        self.trainer += ["--validate", data, "--validation-size", 16, "--validate-every", 3]
        unbroken = Path(f"unbroken{number % len(self.recipes)}")
        if not unbroken.exists():
            self.pipe(unbroken)

        run = Path("broken")
        route = self.routes[number % len(self.routes)]
        if route == "listen":
            self.listen(run, [*TRAINER_MOMENTS, LAST_TRAINER_MOMENT])
        else:
            for moment in TRAINER_MOMENTS:
                if route == "relay" and moment is GRANT_MOMENT:
                    continue
                self.pipe(run, trainer_moment=moment, is_relayed=route == "relay")
                self.check_is_whole(run)
            for moment in [*PRODUCER_MOMENTS, FRAME_MOMENT if route == "relay" else RING_MOMENT]:
                self.pipe(run, producer_moment=moment, is_relayed=route == "relay")
            self.pipe(run, trainer_moment=LAST_TRAINER_MOMENT)
        self.pipe(run)
        self.check_is_like(run, unbroken)
        shutil.rmtree(run)

    def pipe(self, run, trainer_moment=None, producer_moment=None, is_relayed=False):
        victims = self.victims
        stages = [victims.start(self.producer, producer_moment, stdout=subprocess.PIPE)]
        if is_relayed:
            stages.append(victims.start(["cat"], stdin=stages[0].stdout, stdout=subprocess.PIPE))
        trainer = victims.start([*self.trainer, "--run", run], trainer_moment, stdin=stages[-1].stdout)
        for stage in stages:
            stage.stdout.close()
        was_producer_killed = victims.wait(stages[0], 0, 1 if trainer_moment else 0)
        victims.wait(trainer, 0, 1 if was_producer_killed else 0)
        for relay in stages[1:]:
            relay.wait()
        victims.check_nothing_is_left()

    def listen(self, run, moments):
        """A producer that dies is replaced at once, and some are spared, so that the run advances."""
        victims = self.victims
        fates = itertools.cycle([*PRODUCER_MOMENTS, RING_MOMENT, None])
        for index, moment in enumerate(moments):
            trainer = victims.start([*self.trainer, "--run", run, "--listen"], moment)
            while trainer.poll() is None:
                producer = victims.start([*self.producer, "--to", run], next(fates))
                os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
                if producer.poll() is None:
                    producer.terminate()  # It may be waiting for the next trainer.
                victims.wait(producer, 0, 1, -15, 143)
            victims.wait(trainer, 0)
            victims.check_nothing_is_left()
            self.check_is_whole(run)
            if index == len(TRAINER_MOMENTS) // 2:
                self.pipe_frames(run)

    def pipe_frames(self, run):
        self.producer.append("--no-ring")
        self.pipe(run, producer_moment=FRAME_MOMENT)
        self.producer.pop()

    def check_is_whole(self, run):
        for checkpoint in run.glob("checkpoints/*.safetensors"):
            self.victims.run(["ckpt-export", "--quiet", checkpoint, "-o", "copy.safetensors"])
        if (run / "settings").exists():
            self.victims.run(["train-ctl", run, "status"])
        for folder in (run, run / "checkpoints"):
            assert len(hidden_files(folder)) <= 1, hidden_files(folder)

    def check_is_like(self, run, unbroken):
        last = f"checkpoints/step-{STEPS:09}.safetensors"
        assert tensors_of(run / last) == tensors_of(unbroken / last)
        assert curve_of(run) == curve_of(unbroken)
        assert len(os.listdir(run / "checkpoints")) <= 2, "more than the newest and the best"
        left = {name for name in os.listdir(run) if "tfevents" not in name} - set(os.listdir(unbroken))
        assert not left, left
        status = json.loads(subprocess.check_output(["train-ctl", run, "status", "--json"]))
        assert (status["state"], status["saved_step"]) == ("finished", STEPS), status


class Export:
    """Two checkpoints are exported in turn to the same files, each of which is always one of the two."""

    moments = EXPORTER_MOMENTS

    def __init__(self, victims, _, data):
        self.victims = victims
        flags = ["--net", "chess768:hidden=16", "--batch-size", 16]
        victims.run(["batch-stream", *flags, "--batches", 2, data / "games.binpack", "-o", "stream"])
        victims.run(["train-step", *flags, "--run", "run", "--save-every", 1, "stream"])
        os.mkdir("nets")
        self.versions = {step: self.export(step) for step in (1, 2)}
        assert self.versions[1]["a.bin"] != self.versions[2]["a.bin"]

    def export(self, step, moment=None):
        command = ["ckpt-export", "run", "--step", step, "-o", "nets/a.bin", "--table", "nets/a.tsv"]
        self.victims.run(command, moment)
        return {path.name: path.read_bytes() for path in Path("nets").glob("[!.]*")}

    def play_round(self, number):
        step = 1 + number % 2
        for moment in self.moments:
            files = self.export(step, moment)
            assert files.keys() == self.versions[step].keys()
            for name, content in files.items():
                assert content in (self.versions[1][name], self.versions[2][name]), name
            assert len(hidden_files(Path("nets"))) <= len(files)
        assert self.export(step) == self.versions[step]
        assert not hidden_files(Path("nets"))


class Match:
    moments = [*MATCH_MOMENTS, LAST_MATCH_MOMENT]
    games = 60

    def __init__(self, victims, engine, _):
        self.victims = victims
        self.command = [
            "match-run",
            "-each",
            f"cmd={engine}",
            "depth=1",
            "-engine",
            "name=a",
            "args=helper=1",
        ]
        self.command += ["-engine", "name=b", "args=style=1", "-openings", "random=4", "-maxmoves", 8]
        self.command += ["-rounds", self.games // 2, "-concurrency", 2, "--json"]

    def play(self, pgn, seed, moment=None):
        with open("report", "w") as report:
            self.victims.run([*self.command, "-srand", seed, "-pgnout", pgn], moment, stdout=report)
        return Path("report").read_text()

    def play_round(self, number):
        broken, unbroken = Path("broken.pgn"), Path("unbroken.pgn")
        kept = []
        for moment in [*MATCH_MOMENTS * 4, LAST_MATCH_MOMENT]:
            self.play(broken, number, moment)
            games = whole_games(broken)
            assert games[: len(kept)] == kept, "a finished game is lost"
            kept = games
        assert self.play(broken, number) == self.play(unbroken, number)
        assert len(whole_games(broken)) == broken.read_text().count("[Event ") == self.games
        assert sorted(whole_games(broken)) == sorted(whole_games(unbroken))
        broken.unlink()
        unbroken.unlink()


def hidden_files(folder):
    return list(folder.glob(".*"))


def tensors_of(checkpoint):
    content = checkpoint.read_bytes()
    return content[8 + int.from_bytes(content[:8], "little") :]


def curve_of(run):
    """The lines that every run has. A trainer whose producer dies adds one where it saves."""
    lines = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    steps = [line["step"] for line in lines]
    assert steps == sorted(set(steps)), steps
    return [(line["step"], line["lr"], line["validation_loss"]) for line in lines if line["step"] % 3 == 0]


def whole_games(pgn):
    """Without their dates and times."""
    times = r'\[(Date|GameDuration|GameStartTime|GameEndTime) ".*"\]|\d+\.\d{3}s'
    text = re.sub(times, "", pgn.read_text() if pgn.exists() else "")
    games = [" ".join(game.split()).replace(" }", "}") for game in text.split("[Event ")]
    return [game for game in games if game.endswith((" 1-0", " 0-1", " 1/2-1/2"))]


def main(job_name, kills, seed, tripwire, engine, data):
    victims = Victims(tripwire, f"{job_name} {seed}")
    job = {"training": Training, "export": Export, "match": Match}[job_name](victims, engine, Path(data))
    try:
        for number in itertools.count():
            victims.has_nameless_files = victims.random.random() < 0.5
            job.play_round(number)
            missed = [moment.name for moment in job.moments if not victims.kills[moment.name]]
            if victims.kills.total() >= int(kills) and not missed:
                break
            assert number < MOST_ROUNDS_TO_LAND or not missed, f"no kill has landed at: {missed}"
    except BaseException:
        print(*Path("log").read_text().splitlines()[-40:], sep="\n")
        raise
    finally:
        victims.end_all()
    for name, count in victims.kills.items():
        print(f"{count:5} {name}")
    print(f"{victims.kills.total():5} kills in {number + 1} rounds, with seed {seed}")


if __name__ == "__main__":
    main(*sys.argv[1:])
