#!/usr/bin/env bats
# chunk-convert: formats, losses, bad files and the split by games.

load common

GAMES=$OWN_DATA/games.binpack

sha256_of() {
    sha256sum | cut -d' ' -f1
}

# entry FEN MOVE [SCORE]
entry() {
    printf 'fen %s\nmove %s\nscore %s\nply 0\nresult 0\ne\n' "$1" "$2" "${3:-0}"
}

@test "real data converts to the reference converter's bytes and back to its own" {
    need_outside_data
    local data=$PLYLINE_TEST_DATA/nnue format
    for format in plain bin; do
        chunk-convert "$data/small.binpack" -o "a.$format"
        grep "\"as_$format\".*$(sha256_of <"a.$format")" "$data/expected.json"
        chunk-convert "a.$format" -o back.binpack
        cmp back.binpack "$data/small.binpack"
    done
}

@test "the edge cases and the head convert exactly among Stockfish's formats, and bulletformat to itself" {
    need_outside_data
    local data=$PLYLINE_TEST_DATA/nnue name from to
    for name in edge small-head; do
        for from in binpack bin plain; do
            for to in binpack bin plain; do
                chunk-convert "$data/$name.$from" -o "out.$to"
                cmp "out.$to" "$data/$name.$to"
            done
        done
    done
    chunk-convert "$PLYLINE_TEST_DATA/bullet/batch.bf" -o out.bf
    cmp out.bf "$PLYLINE_TEST_DATA/bullet/batch.bf"
}

@test "formats are known by content through pipes, compressed or not" {
    set -o pipefail
    chunk-convert - -o - --output-format plain <"$GAMES" | gzip | chunk-convert - -o - --output-format bin |
        chunk-convert - -o back.binpack
    cmp back.binpack "$GAMES"
    chunk-convert "$GAMES" -o bullet.bin --output-format bulletformat
    chunk-convert bullet.bin -o again.bf
    cmp bullet.bin again.bf
}

@test "large outputs are the same on one core as on all, and gzip has one member" {
    local file core
    core=$(sed -nE 's/^Cpus_allowed_list:\s*([0-9]+).*/\1/p' /proc/self/status)
    chunk-convert "$ROOT/examples/sample.binpack" --head 100k -o large.bf
    match-run -engine name=a -engine name=b -each cmd=net-uci depth=1 -openings random=6 -rounds 20 -pgnout file=a.pgn >/dev/null
    for file in a.bf.gz a.bf.zst a.chunkpack a.tar; do
        [[ $file == a.bf.* ]] && set -- large.bf || set -- a.pgn a.pgn a.pgn a.pgn
        chunk-convert "$@" -o "$file"
        taskset -c "$core" chunk-convert "$@" -o "one-$file"
        cmp "$file" "one-$file"
    done
    python3 -c 'import sys, zlib; sys.stdout.buffer.write(zlib.decompressobj(31).decompress(sys.stdin.buffer.read()))' <a.bf.gz |
        cmp - large.bf
    chunk-convert a.bf.zst -o - --output-format bulletformat | cmp - large.bf
}

@test "text as Windows saves it gives the same result" {
    chunk-convert "$GAMES" -o a.plain
    sed 's/$/ \r/' a.plain | iconv -t UTF-16 >windows.txt
    chunk-convert windows.txt -o back.binpack
    cmp back.binpack "$GAMES"
    iconv -t UTF-16LE a.plain | tee unmarked >unmarked.txt
    fails_with 1 'without a byte-order mark' chunk-convert unmarked -o a.bf
    fails_with 1 'without a byte-order mark' chunk-convert unmarked.txt -o a.bf
}

@test "a conversion says what it loses, and --json counts what it read and wrote" {
    entry "4k3/8/8/8/8/8/8/4K2R w K - 0 1" e1g1 32002 >unscored.plain
    run --separate-stderr -0 chunk-convert "$GAMES" unscored.plain -o a.bf --json
    # shellcheck disable=SC2154  # run sets it.
    [[ $stderr == *"warning: a.bf: bulletformat keeps no move"*"no score: left out 1"* ]]
    [[ $output == *'"positions":20032'*'"positions":1,'*'"bulletformat"'*'"positions":20032'*'"warnings"'* ]]
    run -0 chunk-convert a.bf -o a.binpack
    [[ $output == *"White to move, ply 0 and no move"* ]]
}

@test "Chess960 castling is kept, refused or dropped on request" {
    local fen="1r2k3/8/8/8/8/8/8/1R1K4 w Bb - 0 1"
    { entry "$fen" d1b1 && entry "$fen" d1d2; } >frc.plain
    chunk-convert frc.plain -o copy.plain
    cmp frc.plain copy.plain
    fails_with 1 "frc.plain: record 1: binpack cannot hold Chess960" chunk-convert frc.plain -o a.binpack
    [[ ! -e a.binpack ]]
    run -0 chunk-convert frc.plain -o a.bin --drop-chess960-castling
    [[ $output == *"rights of 1 positions, and left out 1"* ]]
    diff <(chunk-convert a.bin -o - --output-format plain) <(entry "${fen/Bb/-}" d1d2)
}

@test "a bad file is one line that names it and the cause, and leaves the output as it was" {
    chunk-convert "$GAMES" -o a.bin
    chunk-convert a.bin --head 1 -o out.plain
    cp out.plain kept
    : >empty.bin
    head -c 45 "$GAMES" >cut.binpack
    head -c 10 a.bin >cut.bin
    cp "$GAMES" wrong.plain
    echo "Some notes" >notes
    entry "4k3/8/8/8/8/8/8/4K3 w - - 0 1" e1e3 >illegal.plain
    entry "4k3/8/8/8/8/8/8/4K3 w - - 0 1" e1e2 | head -n 5 >cut.plain
    { head -c 400 a.bin && head -c 40 /dev/zero; } >damaged.bin
    fails_with 1 "missing.bin: cannot open" chunk-convert a.bin missing.bin -o out.plain
    fails_with 1 "empty.bin: empty" chunk-convert a.bin empty.bin -o out.plain
    fails_with 1 "cut.binpack: game at byte 8: truncated" chunk-convert cut.binpack -o out.plain
    fails_with 1 "cut.bin: record 1: truncated" chunk-convert cut.bin -o out.plain
    fails_with 1 "cut.plain: the entry at line 1: truncated" chunk-convert cut.plain -o out.plain
    fails_with 1 "wrong.plain: mislabelled: its content is binpack" chunk-convert wrong.plain -o out.plain
    fails_with 1 "a.bin: mislabelled" chunk-convert a.bin --input-format bulletformat -o out.plain
    fails_with 1 "notes: not training data" chunk-convert notes -o out.plain
    fails_with 1 "illegal.plain: line 2: 'e1e3' is not a legal move" chunk-convert illegal.plain -o out.plain
    fails_with 1 "damaged.bin: record 11: damaged" chunk-convert damaged.bin -o out.plain
    cmp out.plain kept
}

@test "a file that a killed generator cut short is read by every tool, with a warning" {
    local format
    for format in binpack vf bin bf marlin plain; do
        chunk-convert "$GAMES" -o "a.$format"
        head -c 30005 "a.$format" >"cut.$format"
        chunk-convert "cut.$format" -o "whole.$format" 2>&1 | grep "warning: cut.$format: .*truncated"
        chunk-stat --json "cut.$format" | jq -e '.positions > 200 and .faults == [] and (.warnings[0] | contains("truncated"))'
        cmp <(chunk-convert "whole.$format" -o - --output-format plain) \
            <(chunk-convert "a.$format" --head "$(chunk-stat --json "cut.$format" | jq .positions)" -o - --output-format plain)
        run -0 batch-stream --net chess768 --batches 1 --batch-size 100 "cut.$format" -o stream
        [[ $output == *"warning: cut.$format: "*truncated* ]]
    done
}

@test "so is one whose compressed data breaks off, unlike one that fails its checksum" {
    local file count
    chunk-convert "$GAMES" -o a.txt
    for _ in $(seq 2000); do echo "[Result \"1-0\"] 1. e4 {+0.$RANDOM/9} 1-0"; done | gzip >a.pgn.gz
    for file in a.vf.gz a.binpack.gz a.bf.zst a.plain.zst; do chunk-convert a.txt -o "$file"; done
    gzip -k a.txt
    bzip2 -1 -k a.txt
    for file in a.*.*; do
        head -c "$((3 * $(wc -c <"$file") / 4))" "$file" >"cut$file"
        chunk-convert "cut$file" -o - --output-format text 2>log >cut.txt
        grep "warning: cut$file: .*truncated" log
        count=$(wc -l <cut.txt)
        ((count > 1000))
        chunk-convert "$file" --head "$count" -o - --output-format text | cmp - cut.txt
        run -0 batch-stream --net chess768 --no-filters --batches 1 --batch-size 100 "cut$file" -o stream
        [[ $output == *"warning: cut$file: "*truncated* ]]
    done
    chunk-convert cuta.pgn.gz -o a.chunkpack 2>&1 | grep 'warning: .*truncated'
    { head -c -8 a.vf.gz && printf 12345678; } >bad.vf.gz
    fails_with 1 'bad.vf.gz: damaged gzip data' chunk-convert bad.vf.gz -o out.bf
}

@test "a wrong command line is status 2" {
    fails_with 2 "--output-format" chunk-convert "$GAMES" -o -
    fails_with 2 "--validation-output" chunk-convert "$GAMES" -o a.bin --validation-share 0.1
    fails_with 2 "same file" chunk-convert "$GAMES" -o a.bin --validation-output ./a.bin
}

# One line for each entry of a .plain file.
entries_of() {
    paste - - - - - - <"$1" | sort
}

# The board as the mover sees it, for each line of standard input that starts with "fen".
movers_boards() {
    awk '$1 == "fen" { if ($3 == "w") { print $2; next }
        split($2, ranks, "/"); board = ""
        for (rank = 8; rank > 0; --rank) board = board ranks[rank] (rank > 1 ? "/" : "")
        print "-" board }' | sed '/^-/{ s/^-//; y/pnbrqkPNBRQK/PNBRQKpnbrqk/; }'
}

@test "a split holds out whole games less the positions that are trained on, and follows its seed" {
    chunk-convert "$GAMES" "$GAMES" -o all.plain
    chunk-convert all.plain -o train.plain --validation-output held.plain --validation-share 0.25
    # Every game starts at ply 0, which only the training output then has.
    local held=$((243 - $(grep -c '^ply 0$' train.plain) / 2))
    ((held > 40 && held < 82))
    comm -23 <(entries_of all.plain) <(entries_of train.plain) >of_held_games
    movers_boards <train.plain >trained
    diff <(entries_of held.plain) <(paste <(movers_boards <of_held_games) of_held_games |
        awk 'NR == FNR { trained[$1]; next } !($1 in trained)' trained - | cut -f 2-)
    (($(entries_of held.plain | wc -l) > 9 * $(wc -l <of_held_games) / 10))

    chunk-convert all.plain -o train.plain --validation-output again.plain --validation-share 0.25 --seed 42
    cmp held.plain again.plain
    chunk-convert all.plain -o train.plain --validation-output again.plain --validation-share 0.25 --seed 1
    run -1 cmp -s held.plain again.plain
    fails_with 1 "too few games" chunk-convert "$GAMES" -o a.bin --validation-output b.bin --validation-share 1e-9
}

@test "a full disk is blamed on the output, not on a record of the input" {
    fails_with 1 "error: /dev/full: cannot write" chunk-convert "$GAMES" -o /dev/full --output-format plain
}
