#!/usr/bin/env bats
# The commands of the README and the guides run as they stand, each made small by flags added at its end.

load common
load pipelines

# shrink PROGRAM NAME FLAG...: NAME becomes PROGRAM with these flags after the caller's.
shrink() {
    mkdir -p "$(dirname "$2")"
    printf '#!/bin/bash\nexec %q "$@" %s\n' "$1" "${*:3}" >"$2"
    chmod +x "$2"
}

# run_page FILE: its indented lines, other than printed tables and the command that runs these tests.
run_page() {
    shrink "$BUILD/bin/batch-stream" build/bin/batch-stream --batch-size 64
    shrink "$BUILD/bin/train-step" build/bin/train-step --steps 2 --validation-size 64
    shrink "$BUILD/bin/match-run" build/bin/match-run "${match[@]}"
    shrink "$BUILD/bin/deal-match" build/bin/deal-match --deals 2
    # shellcheck disable=SC2016  # The backquotes are Markdown's.
    sed -nE '/^```/,/^```/d; /^ +([0-9#]|shell\/check)/d; s/^    //p' "$ROOT/$1" >commands
    [[ -s commands ]]
    cp 'my games.binpack' games.binpack
    ln -s "$ROOT/examples" examples
    PATH=$PWD/build/bin:$PATH PLYLINE_BUILD=$BUILD run -0 bash -euxo pipefail commands
}

match=(-rounds 2 -srand 1)

small_leela() {
    chunk-convert --quiet "$OWN_DATA/leela/games.pgn" -o chunks/
    shrink "$ROOT/shell/leela-train" shell/leela-train --more-steps 1 --batch-size 16 --skip-factor 1 \
        --validation-share 0 --num-filters 8 --num-residual-blocks 1
}

small_selfplay() {
    shrink "$ROOT/shell/selfplay-train" shell/selfplay-train --steps 2 --batch-size 64 --actors 1 --threads 1 --games 4
}

@test "the README" {
    need_stockfish
    small_leela
    small_selfplay
    shrink "$ROOT/shell/quickstart" shell/quickstart --epochs 1 --epoch-size 256 --batch-size 256 --nodes 20 \
        --network-testing-games-per-net 2
    shrink "$ROOT/shell/distil" shell/distil --max-time 1 --train-width 32 --batch-size 256 --games 2 --nodes 20
    shrink "$BUILD/bin/bench-threads" build/bin/bench-threads --net sf-small:hidden=32 --batch 64 --threads 1
    ln -s "$PLYLINE_STOCKFISH" build/bin/stockfish
    ln -s runs/leela/latest.pb.gz maia-1500.pb.gz
    sed '/^\[Event /a [White "NAME"]' "$OWN_DATA/leela/games.pgn" >games.pgn
    run_page README.md
    [[ -s runs/me/latest.pb.gz ]]
    [[ $output == *nn-epoch1.bin*nn-epoch1.nnue* && -s runs/leela/latest.pb.gz && $(games_in a.pgn) == 4 ]]
    (($(games_in runs/sf/match.pgn) == 2))
    rm -r runs
}

@test "the introduction" {
    run_page man/plyline.7.md
    (($(games_in a.pgn) == 4))
}

@test "a hobby engine's net" {
    # shellcheck disable=SC2016  # The backquotes are Markdown's.
    awk '/^```/ {++fence; next} fence == 1' "$ROOT/man/plyline-hobby-nets.7.md" >my.recipe
    run_page man/plyline-hobby-nets.7.md
    [[ $(wc -l <expected.tsv) == 1000 && -s transposed.bin && -s runs/tuned/settings ]]
}

@test "an engine's net" {
    ln -s "$BUILD/bin/net-uci" base
    cp "$OWN_DATA/match/book.epd" .
    # shellcheck disable=SC2016  # The backquotes are Markdown's.
    awk '/^```/ {++fence; next} fence % 2 {print >("block" fence)}' "$ROOT/man/plyline-engines.7.md"
    { cat block3 && echo 'net.hidden = 32'; } >obsidian.recipe
    mv block7 mine.recipe
    mkdir Obsidian
    # shellcheck disable=SC2016  # The variables are make's.
    printf 'nopgo:\n\t%s\n' 'printf "#!/bin/sh\nexec net-uci \"$(EVALFILE)\"\n" >"$(EXE)" && chmod +x "$(EXE)"' >Obsidian/Makefile
    match=(-rounds 1 -maxmoves 4 -srand 1)
    run_page man/plyline-engines.7.md
    [[ $(games_in sprt.pgn) == 2 && $output == *'its file has 1,582,016 bytes'* && -s trial.bin ]]
}

@test "a first net" {
    ln -s "$BUILD/bin/net-uci" engine
    match=(-rounds 3 -maxmoves 25 -srand 1)
    shrink "$BUILD/bin/chunk-gen" build/bin/chunk-gen --games 6 --max-plies 50 --nodes 200
    run_page man/plyline-first-net.7.md
    (($(games_in test.pgn) == 6))

    # The guide's arithmetic, written from its text alone.
    python3 "$ROOT/tests/cli/first_net_engine.py" first.bin <(cut -f 2 expected.tsv | head -n 100) >values
    cut -f 1 expected.tsv | head -n 100 | cmp - values
}

@test "coming from nnue-pytorch" {
    run_page man/plyline-from-nnue-pytorch.7.md
    [[ -s a.nnue ]]
    rm -r runs
}

@test "coming from bullet" {
    run_page man/plyline-from-bullet.7.md
    grep -qx 'net = chess768:hidden=512,output-buckets=8' quantised.bin.shape
}

@test "coming from minimal_lczero" {
    small_leela
    run_page man/plyline-from-minimal-lczero.7.md
    [[ -s runs/leela/latest.pb.gz && -s net.pb.gz ]]
}

@test "coming from DouZero" {
    small_selfplay
    run_page man/plyline-douzero.7.md
    grep -qx 'objective = wp' runs/d/settings
    [[ -s net/landlord.ckpt ]]
}

@test "cron" {
    run_page man/plyline-cron.7.md
    [[ -s nightly.bin && -s report.html ]]
}
