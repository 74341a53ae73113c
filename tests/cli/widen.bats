#!/usr/bin/env bats
# Nets that ckpt-export --net and train-step --init make wider, or give more buckets or inputs.

load common

TINY=$OWN_DATA/nets/tiny.bin

# train NET RUN FLAG...
train() {
    batch-stream --quiet --net "$1" --batch-size 256 --shuffle-memory 4M "$OWN_DATA/games.binpack" |
        train-step --net "$1" --threads 1 --optimizer adamw --lr 1e-2 --validation-size 0 --run "${@:2}"
}

# values SOURCE FLAG...: those of its export, in the built-in positions.
values() {
    ckpt-export "$@" -o /dev/null --table -
}

# widens NARROW WIDE
widens() {
    rm -rf narrow wide narrow.net*
    train "$1" narrow --steps 10
    ckpt-export narrow -o narrow.net --table expected
    (($(cut -f 1 expected | sort -u | wc -l) > 100))
    for source in narrow narrow.net; do
        values $source --net "$2" 2>log | cmp - expected
        grep "converting the net .* to " log
    done
    train-step --run wide --init narrow --net "$2" --optimizer adamw --steps 0
    values wide | cmp - expected
}

@test "a widened Stockfish net has the same values" {
    widens sf15.1:hidden=32 sf15.1:hidden=96
    widens sf12:hidden=32 sf12:hidden=64
}

@test "a widened chess768 net has the same values" {
    widens chess768:hidden=8 chess768:hidden=24
    options=threats=1,activation=pairwise,output-buckets=2,layers=4
    widens "chess768:hidden=16,$options" "chess768:hidden=32,$options"
}

@test "a net that gains king buckets, output buckets, queen buckets or inputs has the same values" {
    widens chess768:hidden=8,mirror=1 "chess768:hidden=16,output-buckets=4,king-buckets=$(seq -s / 0 31)"
    widens akimbo-2025-02:hidden=8,output-buckets=2 akimbo-2025-02:hidden=8,output-buckets=8,queen-buckets=1
    widens chess768:hidden=8,pawn-pairs=1 chess768:hidden=8,threats=1,pawn-pairs=1
}

@test "the new units learn after --init and from a checkpoint, and are 0 in an engine's file" {
    # Of the 32 output weights of each perspective, how many of the last 16 are 0. They follow 769 rows.
    idle() { od -An -v -td2 -w32 -j $((769 * 64)) -N 128 "$1" | sed -n '2p;4p' | xargs -n 1 | grep -cx 0; }
    ckpt-export "$TINY" --net chess768:hidden=32 -o wide.bin
    [[ $(idle wide.bin) == 32 && -z $(od -An -v -td2 -w32 -N $((769 * 64)) wide.bin | sed -n 'n;p' | tr -d ' 0\n') ]]
    ckpt-export "$TINY" --net chess768:hidden=32 -o wide.safetensors
    for start in "$TINY" wide.safetensors; do
        rm -rf run
        train chess768:hidden=32 run --init "$start" --steps 20
        ckpt-export run -o learnt.bin
        (($(idle learnt.bin) < 16))
    done
}

@test "a net that is wider, or computes something else, is refused" {
    train-step --net chess768:hidden=16 --run a --steps 0
    for net in chess768:hidden=8 chess768:hidden=32,activation=crelu chess768:hidden=32,mirror=1 sf12; do
        fails_with 1 "holds the net chess768:hidden=16, not $net" ckpt-export a --net $net -o a.net
        fails_with 1 "holds the net chess768:hidden=16, not $net" train-step --init a --net $net --run b --steps 0
    done
    train-step --net sf15.1:hidden=32 --run c --steps 0
    ckpt-export c -o c.nnue
    for source in c c.nnue; do
        fails_with 1 'holds the net sf15.1:hidden=32, not sf19: hidden is 32, not 1024' ckpt-export $source --net sf19 -o d.nnue
    done
}
