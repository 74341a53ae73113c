#!/usr/bin/env bats
# shell/climb: generations of games, training and gating, and what becomes of them when they are interrupted.

load common
load pipelines

TINY=(--nodes 50 --data-games 10 --steps 20 --batch-size 256 --gate-games 4 --rating-games 2 --generations 2 --threads 1
    --tree false)
# A net that has hardly changed passes this gate.
OPEN_GATE=(--lr 1e-4 --elo0=-200 --elo1=-100 --gate-games 400)

climb() {
    script shell/climb "${TINY[@]}" "$@"
}

start_climb() {
    start_script shell/climb "${TINY[@]}" "$@"
}

verdicts() {
    tail -n +3 "${1:-runs/climb}/climb.tsv" | cut -f 3 | paste -s -d ' '
}

# has_begun_games: chunk-gen has written some.
has_begun_games() {
    [[ -n $(find runs/climb/gen_1 -name 'part-*.binpack' -size +0) ]]
}

games_of_data() {
    chunk-stat --json "$1" | jq .games
}

@test "a net that does not pass the gate is refused, and running a finished climb again changes nothing" {
    run -0 --separate-stderr climb
    [[ $(verdicts) == 'refused refused' && $output == "$(tail -n 3 runs/climb/climb.tsv)" ]]
    [[ ! -e runs/climb/best.bin && $(games_in runs/climb/gen_2/gate.pgn) == 4 ]]
    grep -q '^\[Black "gen_0"\]' runs/climb/gen_2/gate.pgn
    grep -q 'binpack and 1 more' runs/climb/gen_2/log
    run -1 cmp -s runs/climb/gen_{1,2}/games.binpack

    touch before
    climb
    [[ -z $(find runs/climb/{gen_*,climb.tsv} -newer before) ]]
    fails_with 2 "--net cannot change" climb --net chess768:hidden=16
    fails_with 2 "began without --init" climb --init runs/climb/gen_1/net.bin
}

@test "a promoted net is the next generation's start and opponent" {
    climb "${OPEN_GATE[@]}" --generations 0 --promotions 2 --net chess768:hidden=16 --init "$OWN_DATA/nets/tiny.bin"
    [[ $(verdicts) == 'promoted promoted' ]]
    cd runs/climb
    cmp gen_0/net.bin "$OWN_DATA/nets/tiny.bin"
    cmp best.bin gen_2/net.bin
    net-eval best.bin <<<'4k3/8/8/8/8/8/8/3QK3 w - - 0 1'
    grep -q 'starting from the weights of .*gen_1/run' gen_2/log
    grep -q '^\[Black "gen_1"\]' gen_2/gate.pgn
    grep -q '^\[Black "gen_0"\]' gen_2/rating.pgn
    grep -q ' gen_2 ' ordo.out

    mv gen_2/run/checkpoints unmounted
    fails_with 1 'checkpoints are missing' script shell/climb --run . --promotions 3
    [[ ! -e gen_3 ]]
}

@test "killed at every stage, it ends with the data, net and games of an unbroken climb" {
    flags=(--generations 1 --data-games 400 --steps 4000 --gate-games 40 --elo1 1 --additional-training-arg=--save-every=500)
    climb "${flags[@]}" --run whole

    start_climb "${flags[@]}"
    eventually has_begun_games
    stop_script KILL
    start_climb "${flags[@]}"
    eventually compgen -G 'runs/climb/gen_1/run/checkpoints/*.safetensors'
    stop_script KILL
    start_climb "${flags[@]}"
    eventually has_games runs/climb/gen_1/gate.pgn 3
    stop_script TERM
    [[ -z $(verdicts) ]]
    climb "${flags[@]}"

    cmp {whole,runs/climb}/gen_1/games.binpack
    cmp {whole,runs/climb}/gen_1/net.bin
    diff <(list_games whole/gen_1/gate.pgn) <(list_games runs/climb/gen_1/gate.pgn)
    diff <(cut -f 1,3- whole/climb.tsv) <(cut -f 1,3- runs/climb/climb.tsv)
}

@test "a gate that starts again with other settings keeps only its new games" {
    climb --generations 1
    sed -i '$d' runs/climb/climb.tsv
    climb --generations 1 --nodes 60
    [[ $(verdicts) == refused && $(games_in runs/climb/gen_1/gate.pgn) == 4 ]]
}

@test "an engine that ignores the net is not judged, and the ranking has no games from before a change of limits" {
    printf '#!/bin/sh\nsed -u /EvalFile/d | net-uci\n' >engine
    chmod +x engine
    fails_with 1 "engine gen_1 did not load" climb --engine ./engine
    [[ -z $(verdicts) ]]
    climb --generations 1 --forget engine
    climb --nodes 60
    [[ $(grep -o 'gen_[^ ]*' runs/climb/ordo.out | sort | xargs) == 'gen_0 gen_2' ]]
}

@test "--max-time saves and exits 0, and a second copy leaves at once" {
    start_climb --data-games 1M --max-time 3
    eventually has_begun_games
    fails_with 1 "another copy is running" climb
    ends_with 0
    (($(tail -n 1 runs/climb/seconds) >= 3))
}

@test "a recipe's other spelling of a setting wins over climb's default, and its more-steps cuts no training short" {
    printf '%s\n' 'wdl = 0.75' 'min-ply = 12' 'more-steps = 3' >recipe
    climb --generations 1 --config recipe
    grep -x 'wdl = 0.75' runs/climb/gen_1/run/settings
    grep -x 'min-ply = 12' runs/climb/flags.txt
    run -1 grep -E '^(lambda|early-fen-skipping) ' runs/climb/flags.txt
    jq -e '.step == 20' runs/climb/gen_1/run/outcome
}

@test "a history in format 1 is continued" {
    mkdir -p runs/climb
    cp "$OWN_DATA/pipelines/climb-v1.tsv" runs/climb/climb.tsv
    climb --generations 3 --window 1 'my games.binpack'
    [[ $(verdicts) == 'refused refused refused' && ! -e runs/climb/gen_2 ]]
    grep -q 'binpack and 1 more' runs/climb/gen_3/log
}

@test "a clock in format 1 runs on, and another format is refused and kept" {
    mkdir -p runs/climb
    cp "$OWN_DATA/pipelines/clock-v1" runs/climb/seconds
    climb --generations 1
    (($(tail -n 1 runs/climb/climb.tsv | cut -f 2) >= 86400))
    sed -i 's/format 1/format 2/' runs/climb/seconds
    fails_with 1 "seconds: not a climb's clock in format 1" climb
    grep -q 'format 2' runs/climb/seconds
}

@test "flags recorded in format 1 are read, and another format is refused" {
    mkdir -p runs/climb/gen_1
    touch runs/climb/gen_1/net.bin
    cp "$OWN_DATA/pipelines/flags-v1.txt" runs/climb/flags.txt
    fails_with 2 'cannot change from chess768:hidden=7 to' climb --net chess768:hidden=32
    sed -i 's/format 1/format 3/' runs/climb/flags.txt
    fails_with 1 'flags.txt: not a record of flags in format 1 or 2' climb
}

@test "a climb in format 1 keeps the recipe that it had, and holds no games out" {
    mkdir -p runs/climb
    cp "$OWN_DATA/pipelines/climb-flags-v1.txt" runs/climb/flags.txt
    script shell/climb
    for setting in 'lr = 0.005' 'schedule = cosine' 'lambda = 0.9' 'weight-decay = 3' 'steps = 20'; do
        grep -x "$setting" runs/climb/gen_1/run/settings
    done
    run -1 grep validation_loss runs/climb/gen_1/run/metrics.jsonl
    grep -x 'fine-tune = true' runs/climb/flags.txt
}

@test "training suits the games and is validated, and the next call keeps the flags and files" {
    run -0 script shell/climb --nodes 50 --data-games 10 --gate-games 4 --generations 1 --threads 1 \
        --net chess768:hidden=8 --additional-training-arg=--average-cap=3 'my games.binpack'
    [[ $output == *'warning: train-step: --average-cap has no effect'* ]]
    planned=$(batch-stream --plan --net chess768 --batch-size 2048 'my games.binpack' runs/climb/gen_1/games.binpack |
        jq .steps)
    jq -es "last | .step == $planned and .validation_loss > 0" runs/climb/gen_1/run/metrics.jsonl
    run -0 script shell/climb --generations 2 --steps 5
    [[ $output == *'changed --steps: none -> 5'* && $(games_in runs/climb/gen_2/gate.pgn) == 4 ]]
    grep -q 'my games.binpack and 2 more' runs/climb/gen_2/log
}

@test "each generation is a new net unless it is fine-tuned, and then the gate never gets the net that it started from" {
    climb "${OPEN_GATE[@]}" --generations 1 --lr 0.005 --steps 1500 "$ROOT/examples/sample.binpack"
    [[ $(verdicts) == promoted ]]
    climb --generations 2 --elo0 190 --elo1 200
    run -1 grep 'starting from' runs/climb/gen_2/log
    climb --generations 3 --fine-tune true --lr 0.05 --steps 3
    train-ctl runs/climb/gen_3/run status --json | jq -e '.step == 3'
    grep 'risen from .* at step 0 ' runs/climb/gen_3/log
    run -1 cmp -s runs/climb/gen_{1,3}/net.bin
}

@test "games of data that were finished before a setting changed are still trained on" {
    start_climb --generations 1 --data-games 1M
    eventually has_begun_games
    stop_script TERM
    played=$(games_of_data runs/climb/gen_1/part-*.binpack)
    climb --generations 1 --data-games 2 --nodes 60
    (($(games_of_data runs/climb/gen_1/games.binpack) == played + 2))
    [[ -z $(compgen -G 'runs/climb/gen_1/part-*') ]]
}

@test "the games that 0.1.0 had played of a generation count towards its data" {
    mkdir -p runs/climb/gen_1
    cp "$OWN_DATA/pipelines/climb-flags-v1.txt" runs/climb/flags.txt
    match-run --quiet -engine cmd=net-uci -engine cmd=net-uci -each nodes=50 -games 1 -rounds 3 -openings random=10 \
        -maxmoves 40 -pgnout file=runs/climb/gen_1/games.pgn
    run -0 script shell/climb
    [[ $output == *'playing 7 games'* && $(games_of_data runs/climb/gen_1/games.binpack) == 10 ]]
}

@test "an outside engine makes the data with its options, from the book" {
    printf '#!/bin/sh\ntee -a "%s/heard" | net-uci\n' "$PWD" >engine
    chmod +x engine
    echo '4k3/pppppppp/8/8/8/8/PPPPPPPP/4K3 w - -' >book.epd
    climb --generations 1 --engine ./engine --engine-option Hash=2 --book book.epd --random-plies 2 --max-moves 5 \
        --net chess768:hidden=16 --init "$OWN_DATA/nets/tiny.bin" --gate-games 2 --min-ply 0
    (($(grep -c '^ucinewgame' heard) >= 10))
    grep -q 'setoption name Hash value 2' heard
    chunk-convert --quiet runs/climb/gen_1/games.binpack -o games.plain
    (($(grep -c '^fen ' games.plain) <= 10 * 2 * 5))
    run -1 grep -E '^fen [^ ]*[nbrqNBRQ]' games.plain
}

@test "with net-uci it fine-tunes on the trees that are new, and keeps no others" {
    echo 'weight-decay = 0.04' >recipe
    script shell/climb --nodes 50 --data-games 100 --threads 1 --rating-games 0 --generations 1 --gate-games 2 \
        --batch-size 64 --config recipe --net chess768:hidden=16 --init "$OWN_DATA/nets/tiny.bin"
    grep -x 'weight-decay = 0.04' runs/climb/gen_1/run/settings
    grep -x 'lambda = 1' runs/climb/gen_1/run/settings
    chunk-stat --json runs/climb/gen_1/tree.bf | jq -e '.positions > 0 and .without_result == .positions'

    script shell/climb --generations 2 --steps 20 "${OPEN_GATE[@]}"
    [[ $(verdicts) == 'refused promoted' ]]
    grep -q 'tree.bf and 1 more' runs/climb/gen_2/log
    run -0 script shell/climb --generations 3 --gate-games 2
    [[ $output != *warning* && $(echo runs/climb/gen_*/tree.bf) == runs/climb/gen_3/tree.bf ]]
    grep -q 'starting from the weights of .*gen_2/run' runs/climb/gen_3/log
}

@test "a flag that needs games gets games, and an outside engine has no trees" {
    script shell/climb --nodes 50 --data-games 10 --steps 2 --gate-games 2 --generations 1 --threads 1 --wdl 0.5
    [[ -e runs/climb/gen_1/games.binpack && ! -e runs/climb/gen_1/tree.bf ]]
    fails_with 2 '--tree needs net-uci' climb --tree true --engine true
}

@test "what is missing is named, and so is a stage that fails" {
    fails_with 2 "the file a.binpack; the file b.bin; the engine no-such-engine" \
        climb a.binpack --init b.bin --engine no-such-engine
    fails_with 2 "generation 1: making the data failed" climb --engine-option Nonsense=1
    fails_with 2 "generation 1: training failed" climb --additional-training-arg=--nonsense
    fails_with 2 "batch-stream: unknown flag" climb --additional-stream-arg=--nonsense
}
