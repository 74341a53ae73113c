#!/usr/bin/env bats
# net-eval's input and output. Its arithmetic is held to Stockfish's in ckpt-export.bats.

load common

TINY=$OWN_DATA/nets/tiny.bin
TABLE=$OWN_DATA/nets/tiny.tsv
START='rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1'

@test "each position gets the value that a separate program computed" {
    cut -f2 "$TABLE" | net-eval "$TINY" | cmp - "$TABLE"
    cut -f2 "$TABLE" | net-eval --json "$TINY" | jq -r '"\(.value)\t\(.fen)"' | cmp - "$TABLE"
}

@test "comments, blank lines, CRLF, EPD operations and a compressed net change nothing" {
    gzip <"$TINY" >tiny.gz
    printf '\xEF\xBB\xBF# openings\r\n\r\n%s bm e4; id "start";\r\n' "${START% 0 1}" |
        net-eval --net chess768:hidden=16 tiny.gz >answer
    net-eval "$TINY" <<<"$START" | cmp - answer
}

@test "each line is answered before the next is sent" {
    coproc net-eval "$TINY"
    while IFS= read -r expected; do
        echo "${expected#*$'\t'}" >&"${COPROC[1]}"
        IFS= read -r -t 60 answer <&"${COPROC[0]}"
        [[ $answer == "$expected" ]]
    done <"$TABLE"
    kill "$COPROC_PID"
}

@test "a bad position is named by its line" {
    printf '%s\n\n8/8/8/8/8/8/8/8 w - -\n' "$START" >fens
    fails_with 1 'line 3: bad FEN' net-eval "$TINY" <fens
}

@test "a headerless net needs its shape, and the right one" {
    cp "$TINY" quantised.bin
    fails_with 2 'its size fits --net chess768:hidden=16' net-eval quantised.bin
    fails_with 1 'has 24,704 bytes, but the net chess768:hidden=128 has 197,440' \
        net-eval --net chess768 quantised.bin
}

@test "--net wins over a shape file, with a warning unless the two agree" {
    cp "$TINY" a.bin
    expected=$(net-eval "$TINY" <<<"$START")
    printf 'version = 1\nnet = chess768:hidden=32\n' >a.bin.shape
    [[ $(net-eval --net chess768:hidden=16 a.bin <<<"$START" 2>warning) == "$expected" ]]
    grep 'warning: a.bin.shape: it names the net chess768:hidden=32; .* as chess768:hidden=16' warning
    echo damaged >a.bin.shape
    ckpt-export --net chess768:hidden=16 a.bin -o b.bin 2>warning
    grep 'warning: a.bin.shape: line 1' warning
    [[ $(net-eval --net chess768:hidden=16 b.bin <<<"$START" 2>&1) == "$expected" ]]
}

@test "an option that --net leaves out is the shape file's" {
    cp "$TINY" a.bin
    expected=$(net-eval --net chess768:hidden=16,activation=crelu a.bin <<<"$START")
    [[ $expected != "$(net-eval "$TINY" <<<"$START")" ]]
    printf 'version = 1\nnet = chess768:hidden=16,activation=crelu\n' >a.bin.shape
    for net in chess768 chess768:hidden=16; do
        [[ $(net-eval --net $net a.bin <<<"$START" 2>&1) == "$expected" ]]
    done
    [[ $(net-eval --quiet --net chess768:activation=screlu a.bin <<<"$START") == "$(net-eval "$TINY" <<<"$START")" ]]
}

@test "a net without a header that is called .nnue gets the hint too" {
    cp "$TINY" hobby.nnue
    fails_with 1 'its size fits --net chess768:hidden=16' net-eval hobby.nnue
}

@test "--shape names the net, and reads no position" {
    [[ $(net-eval --shape "$OWN_DATA/nets/tiny.bin" <<<'not a position') == chess768:hidden=16 ]]
}
