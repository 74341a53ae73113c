#!/usr/bin/env bats
# shell/climb: what it changes by itself when the gains end, and how it uses --max-time.

load common
load pipelines

# No net passes a gate of two games, and games of three moves cost nothing.
STALLING=(--max-moves 3 --min-ply 0 --steps 5 --batch-size 256 --gate-games 2 --threads 1)

climb() {
    script shell/climb "${STALLING[@]}" "$@"
}

changes() {
    tail -n +3 "${1:-runs/climb}/changes.tsv" | tr '\t' ' ' | paste -s -d ,
}

width_of() {
    sed -n 's/^net = chess768:hidden=//p' "runs/climb/gen_$1/net.bin.shape"
}

@test "each refusal brings more games, more nodes or a wider net in turn, and the next call goes on alike" {
    run -0 climb --generations 2
    [[ $output == *'generation 2: the gains have ended, so games of data go from 2000 to 4000'* ]]
    climb --generations 5
    [[ $(changes) == '2 data-games 4000,3 nodes 200,4 hidden 64,5 data-games 8000' ]]
    [[ $(width_of 3) == 32 && $(width_of 4) == 64 && $(width_of 5) == 64 ]]
    chunk-stat --json runs/climb/gen_4/games.binpack | jq -e '.games == 4000'
    # The gates keep their nodes, so one ranking has them all.
    [[ $(grep -o 'gen_[^ ]*' runs/climb/ordo.out | sort | xargs) == 'gen_0 gen_1 gen_2 gen_3 gen_4 gen_5' ]]
    fails_with 2 'cannot change from chess768:hidden=64 to chess768:hidden=32' climb --net chess768:hidden=32
    climb --net chess768:hidden=64
}

@test "what a flag has fixed never changes, until it is forgotten" {
    run -0 climb --generations 2 --data-games 10 --nodes 20 --net chess768:hidden=8
    [[ $output == *'all fixed or at their largest'* && ! -e runs/climb/changes.tsv ]]
    climb --generations 3 --forget net
    climb --generations 4
    [[ $(width_of 3) == 8 && $(width_of 4) == 16 ]]
}

@test "an outside engine keeps its width" {
    printf '#!/bin/sh\nexec net-uci\n' >engine
    chmod +x engine
    climb --generations 3 --data-games 10 --engine ./engine
    [[ $(changes) == '2 nodes 200,3 nodes 400' && $(width_of 3) == 32 ]]
}

@test "a net that is fine-tuned is widened from the best one" {
    climb --generations 1 --data-games 10 --nodes 20 --net chess768:hidden=16 --init "$OWN_DATA/nets/tiny.bin"
    climb --generations 3 --forget net
    [[ $(width_of 3) == 32 ]]
    grep -q 'starting from the weights of .*gen_0/start' runs/climb/gen_3/log
}

@test "changes in format 1 are read, and a damaged row is refused" {
    mkdir -p runs/climb
    cp "$OWN_DATA/pipelines/climb-v1.tsv" runs/climb/climb.tsv
    cp "$OWN_DATA/pipelines/changes-v1.tsv" runs/climb/changes.tsv
    climb --generations 3
    [[ $(changes) == '2 data-games 12,3 nodes 200' ]]
    chunk-stat --json runs/climb/gen_3/games.binpack | jq -e '.games == 12'
    printf '4\tnodes\tmany\n' >>runs/climb/changes.tsv
    fails_with 1 'changes.tsv: the row after that of generation 3 is damaged' climb
}

@test "with --max-time it goes on past ten generations" {
    mkdir -p runs/climb
    {
        head -n 2 "$OWN_DATA/pipelines/climb-v1.tsv"
        printf '%s\t1\trefused\t2\tn/a\tn/a\tn/a\tn/a\n' {1..10}
    } >runs/climb/climb.tsv
    climb
    [[ ! -e runs/climb/gen_11 ]]
    start_script shell/climb "${STALLING[@]}" --data-games 10 --max-time 1h
    eventually grep -q $'^11\t' runs/climb/climb.tsv
    stop_script TERM
}

# last_games LEFT [SETTING]: with so many seconds left, after a generation of 100 seconds of data and 20 of the rest.
# shellcheck disable=SC2034  # The library reads them.
last_games() (
    source "$ROOT/shell/lib/flags.bash"
    source "$ROOT/shell/lib/growth.bash"
    unset SECONDS
    SECONDS=0 flag[max-time]=$1 generation=5 data_seconds=100 other_seconds=20
    [[ -z ${2:-} ]] || changed_setting=$2 changed_at=5
    seconds_for_last_games
)

@test "the last games end early enough for their net to be trained and judged" {
    [[ -z $(last_games 1000) && -z $(last_games 10) ]]
    [[ $(last_games 90) == 57 && $(last_games 150) == 117 ]]
    [[ -z $(last_games 250) && $(last_games 250 nodes) == 217 && $(last_games 250 hidden) == 184 ]]
}
