#!/usr/bin/env bats
# batch-stream: its data files, mixing and filters.

load common

GAMES=$OWN_DATA/games.binpack

stream() {
    batch-stream --batches 3 --batch-size 1000 "$@"
}

@test "the stream does not depend on threads, a file's name, permissions, compression or route" {
    stream --net sf19 --threads 1 "$GAMES" -o threats
    stream --net sf19 --threads 3 "$GAMES" | cmp - threats
    stream --net sf15.1 --threads 1 "$GAMES" -o expected
    install -m 444 "$GAMES" nameless
    gzip <"$GAMES" >packed.binpack.gz
    stream --net sf15.1 --threads 3 nameless | cmp - expected
    stream --features 'HalfKAv2_hm^' packed.binpack.gz | cmp - expected
    gunzip <packed.binpack.gz | stream --net sf15.1 - | cmp - expected
    stream --net sf15.1 --seed 1 "$GAMES" -o other
    run -1 cmp -s other expected
}

@test "the exchange filter keeps the losing captures, as in chunk-convert, and needs moves" {
    local tactical see
    chunk-convert "$ROOT/examples/sample.binpack" --head 20k -o a.binpack
    tactical=$(chunk-convert a.binpack --filter-tactical -o - --output-format text | wc -l)
    printf 'filters = none\nfilter-see = true\n' >recipe
    see=$(chunk-convert a.binpack --config recipe -o - --output-format text | wc -l)
    ((tactical < see && see < 20000))
    run -0 batch-stream --net sf15.1 a.binpack --config recipe --validation-share 0 --plan
    [[ $output == *"unless SEE is below 0"*"\"positions\":$see,"* ]]
    chunk-convert "$GAMES" -o a.marlin
    run -0 stream --net chess768 a.marlin --see-threshold -100 -o out
    [[ $output == *"warning: a.marlin: marlinformat has no moves"* ]]
    run -0 chunk-convert a.marlin --filter-see -o b.marlin
    [[ $output == *"marlinformat has no moves"* ]]
}

@test "the filters of Stockfish's recipe are taken as it writes them" {
    run -0 stream --net sf18 "$GAMES" -o out --random-fen-skipping=10 --early-fen-skipping=18 \
        --soft-early-fen_skipping=32 --pc-y0 -0.20 --pc-y1=0.45 --pc-y2=1.0 --pc-y3=0.95 --pc-y4=0.75 --ply-x1=0.00 \
        --ply-y1=0.025 --ply-x2=22.0 --ply-y2=0.05 --ply-x3=25.5 --ply-y3=0.20 --ply-x4=29.5 --ply-y4=0.80
    [[ $output == *"soft early ply 32"*"piece curve [-0.2, 0.45, 1, 0.95, 0.75]"* ]]
}

@test "each filter has a switch, and the log says what they keep" {
    run -0 stream --net sf15.1 "$GAMES" -o out
    [[ $output == *"(random 3, check, capture, WLD, piece count) keep 2."* ]]
    run -0 stream --net sf15.1 "$GAMES" -o out --no-smart-fen-skipping --no-wld-fen-skipping --no-piece-count-skipping
    [[ $output == *"(random 3) keep 25%"* ]]
    run -0 stream --net sf15.1 "$GAMES" -o out --no-filters
    [[ $output == *"20,032 positions as binpack; the filters (none) keep 100%"* ]]
    # Each of the 243 games has one position at ply 0.
    run -0 stream --net chess768 "$GAMES" -o out --no-filters --early_fen_skipping 0
    [[ $output == *"(early ply 0) keep 98.8%"* ]]
}

@test "bulletformat is unfiltered for its own nets, and lacks what some of Stockfish's filters need" {
    chunk-convert "$GAMES" -o a.bf
    run -0 stream --net chess768 a.bf -o out
    [[ $output == *"(none) keep 100%"* && $output != *warning* ]]
    run -0 stream --net sf12 a.bf -o out
    [[ $output == *"warning: a.bf: bulletformat has no moves or plies"*"(random 3, check, piece count)"* ]]
}

@test "bad data and impossible settings are one prompt line" {
    : >empty.binpack
    head -c 45 "$GAMES" >cut.binpack
    cp "$GAMES" wrong.bin
    fails_with 1 "empty.binpack: empty" stream --net sf12 "$GAMES" empty.binpack
    fails_with 1 "cut.binpack: game at byte 8: truncated" stream --net sf12 cut.binpack
    fails_with 1 "wrong.bin: mislabelled" stream --net sf12 wrong.bin
    fails_with 1 "missing: cannot open" stream --net sf12 missing
    fails_with 1 "the filters drop every position" stream --net sf12 "$GAMES" --early-fen-skipping 1000
    fails_with 1 "the filters drop nearly every" stream --net sf12 "$GAMES" --random-fen-skipping 1e9
    fails_with 2 "--weights" stream --net sf12 "$GAMES" --weights 1,2
    fails_with 2 "--shuffle-memory" stream --net sf12 "$GAMES" --shuffle-memory 1M
    fails_with 2 "HalfKP" stream --net sf15.1 --features HalfKP "$GAMES"
}

@test "data far larger than the budget is shuffled within it" {
    need_plain_memory
    [[ -x /usr/bin/time ]] || skip "GNU time is not installed"
    for _ in $(seq 200); do cat "$GAMES"; done >large.binpack # 128 MB once decoded.
    peak() {
        /usr/bin/time -f %M batch-stream --quiet --net sf12 --no-filters --batch-size 1000 -o /dev/null "$@" 2>&1
    }
    local floor used
    floor=$(peak "$GAMES" --batches 1 --shuffle-memory 4M)
    used=$(peak large.binpack --batches 3000 --shuffle-memory 32M)
    ((used < floor + 32 * 1024))
}

@test "a set with one label trains on it whatever lambda is, in any format and beside other data" {
    local net=(--net chess768:hidden=16 --batch-size 64 --threads 1 --quiet) set copy
    chunk-convert "$GAMES" --head 200 -o all.txt
    # Without move numbers, as such sets come.
    awk '{ print $1, $2, $3, $4, "c9 \"" $10 "\";" }' all.txt >result.epd
    awk 'BEGIN { print "FEN,Evaluation" } { print $1, $2, $3, $4 "," $8 }' all.txt >score.csv
    for set in result.epd score.csv; do
        for copy in a.bf a.binpack a.vf; do
            chunk-convert "$set" -o "$copy"
            run -0 batch-stream --net chess768 --batches 1 --batch-size 64 "$copy" -o stream
            [[ $output =~ keep\ ([89][0-9]|100) ]]
        done
    done
    batch-stream "${net[@]}" --batches 3 result.epd a.binpack -o stream
    train-step "${net[@]}" --run a --steps 3 --lambda 0 stream
    train-step "${net[@]}" --run b --steps 3 --lambda 1 stream
    [[ $(jq .loss a/metrics.jsonl | grep -c '^0\.[0-9]') -gt 0 ]]
    diff <(jq .loss a/metrics.jsonl) <(jq .loss b/metrics.jsonl)
}
