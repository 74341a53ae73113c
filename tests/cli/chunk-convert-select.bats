#!/usr/bin/env bats
# chunk-convert: bullet's formats, compression, filters, and choosing and reordering.

load common

GAMES=$OWN_DATA/games.binpack

# as_text [FLAGS] FILE...
as_text() {
    chunk-convert --quiet "$@" -o - --output-format text
}

# One line for each game of a text file whose games all start at move 1.
text_games() {
    awk '/ w .* 1 \|/ && NR > 1 { print "" } { printf "%s ", $0 } END { print "" }' "$1"
}

@test "real viriformat is copied exactly, and its default filter keeps the known positions" {
    need_outside_data
    local games=$PLYLINE_TEST_DATA/bullet/test-vf.bin offsets=(0 708 1160 1468 2232 2748 3364 3832 4428 4696) kept=() game
    chunk-convert "$games" -o a.plain
    chunk-convert a.plain -o a.vf
    cmp a.vf "$games"
    chunk-convert "$games" --filters viriformat -o a.bf
    [[ $(sha256sum <a.bf) == 2d3077e2a6dcb2365b03ba62957899fc9fea6d901162131310ff36afd6f3bf06* ]]
    for game in {0..8}; do
        head -c "${offsets[game + 1]}" "$games" | tail -c "+$((offsets[game] + 1))" >game
        kept+=("$(as_text game --filters viriformat | wc -l)")
        head -c 32 game >>starts
    done
    [[ ${kept[*]} == "99 74 47 123 79 103 62 90 29" ]]
    # The games' headers are marlinformat.
    chunk-convert starts -o again.marlin
    cmp starts again.marlin
    [[ $(as_text starts | sed -n 4p) == "b1qrkr1b/ppp2ppp/2nppn2/8/1P1P2P1/6R1/PQP1PP1P/N1RKBN1B b Cfd - 1 5 | "*" | 1.0" ]]
}

@test "real bulletformat starts with its known records" {
    need_outside_data
    diff <(as_text "$PLYLINE_TEST_DATA/bullet/batch.bf" --head 4) - <<'END'
r1bq1rk1/pp2bppp/2n2n2/2pp2B1/Q7/6P1/PPPNPPBP/R3K1NR w - - 0 1 | -343 | 0.0
r3k1nr/pppnppb1/6p1/q6p/2PP2b1/2N2N2/PP2BPPP/R1BQ1RK1 w - - 0 1 | 356 | 1.0
r1bqr1k1/pp2bppp/2n2n2/2pp2B1/Q6P/6P1/PPPNPPB1/R3K1NR w - - 0 1 | -332 | 0.0
r3k1nr/pp1nppb1/2p3p1/q6p/2PP2b1/2N2N2/PP2BPPP/R1BQR1K1 w - - 0 1 | 337 | 1.0
END
}

@test "an output is compressed as its name says, and streams as the plain file does" {
    local format
    for format in vf marlin txt; do
        chunk-convert "$GAMES" -o "a.$format"
        chunk-convert "$GAMES" -o "a.$format.gz"
        chunk-convert "$GAMES" -o "a.$format.zst"
        gunzip <"a.$format.gz" | cmp - "a.$format"
        [[ $(od -An -tx1 -N4 "a.$format.zst") == " 28 b5 2f fd" ]]
        batch-stream --net chess768 --batches 1 "a.$format" -o expected
        batch-stream --net chess768 --batches 1 "a.$format.zst" | cmp - expected
    done
}

@test "a conversion says what the output and the input lack" {
    run -0 chunk-convert "$GAMES" -o a.marlin
    [[ $output == *"warning: a.marlin: marlinformat keeps no move"* ]]
    run -0 chunk-convert a.marlin -o a.vf --filter-tactical
    [[ $output == *"filters that need them are left out"*"made one up, quiet where possible, for 243"* ]]
    run -0 chunk-convert "$GAMES" -o a.vf
    [[ $output != *warning* ]]
}

@test "filters are off unless asked for, and keep what the stream's do" {
    as_text "$GAMES" --net sf15.1 >all.txt
    [[ $(wc -l <all.txt) == 20032 ]]
    diff <(as_text "$GAMES" --min-ply 20 --max-eval 300) <(awk '$6 > 10 && $8 < 300 && $8 > -300' all.txt)
    run -0 batch-stream --net sf15.1 --batches 1 --batch-size 10 "$GAMES" -o out
    [[ $output == *"keep 2."* ]]
    local kept
    kept=$(as_text "$GAMES" --net sf15.1 --filters net | wc -l)
    ((kept > 380 && kept < 620))
    fails_with 2 "needs a --net" as_text "$GAMES" --filters net
    fails_with 1 "no position was selected" chunk-convert "$GAMES" --min-ply 1000 -o a.bf
}

@test "a shuffle parts positions, or keeps games where the format stores them whole" {
    as_text "$GAMES" >all.txt
    as_text "$GAMES" --shuffle >positions.txt
    diff <(sort positions.txt) <(sort all.txt)
    as_text "$GAMES" --shuffle --seed 42 | cmp - positions.txt
    run -1 cmp -s positions.txt <(as_text "$GAMES" --shuffle --seed 1)
    as_text "$GAMES" --shuffle --head 10 | cmp - <(head -n 10 positions.txt)

    chunk-convert "$GAMES" --shuffle -o games.vf
    as_text games.vf >games.txt
    run -1 cmp -s games.txt all.txt
    diff <(text_games games.txt | sort) <(text_games all.txt | sort)
    as_text "$GAMES" --shuffle --unit games | cmp - games.txt
}

@test "data larger than the budget is shuffled within it, to the same result, leaving nothing behind" {
    need_plain_memory
    [[ -x /usr/bin/time ]] || skip "GNU time is not installed"
    for _ in $(seq 100); do cat "$GAMES"; done >large.binpack # 112 MB as it is sorted.
    mkdir scratch
    TMPDIR=scratch /usr/bin/time -o peak -f %M chunk-convert large.binpack --shuffle --memory 64M -o a.bf
    (($(<peak) < 64 * 1024))
    rmdir scratch
    TMPDIR=scratch chunk-convert large.binpack --shuffle -o - --output-format bulletformat | cmp - a.bf
    TMPDIR=scratch fails_with 1 "scratch (TMPDIR chooses the folder)" chunk-convert large.binpack --shuffle --memory 64M -o a.bf
}

@test "interleaving, sampling and removing duplicates do what the shell's tools would" {
    as_text "$GAMES" >all.txt
    grep ' w ' all.txt >white.txt
    grep ' b ' all.txt >black.txt
    as_text white.txt - --interleave <black.txt >mixed.txt
    grep ' w ' mixed.txt | cmp - white.txt
    grep ' b ' mixed.txt | cmp - black.txt
    (($(head -n 1000 mixed.txt | grep -c ' b ') > 430))

    as_text "$GAMES" "$GAMES" --unique | cmp - <(awk '!seen[$1 $2 $3 $4]++' all.txt)

    as_text "$GAMES" --sample 0.1 >sample.txt
    (($(wc -l <sample.txt) > 1850 && $(wc -l <sample.txt) < 2150))
    [[ -z $(comm -23 <(sort sample.txt) <(sort all.txt)) ]]
    fails_with 2 "--shuffle --head N" as_text "$GAMES" --sample 1000
}

@test "--head stops reading, even an endless input" {
    chunk-convert - --head 30k -o a.bf < <(while cat "$GAMES"; do :; done)
    [[ $(wc -c <a.bf) == 960000 ]]
}

@test "the same games are held out whatever the format, the filters and the order" {
    local format
    chunk-convert "$GAMES" -o train.txt --validation-output expected.txt
    for format in vf marlin txt; do
        chunk-convert "$GAMES" -o "a.$format"
        chunk-convert "a.$format" -o "train.$format" --validation-output "held.$format.zst" --shuffle --min-ply 2
        diff <(as_text "held.$format.zst" | sort) <(awk '$6 > 1' expected.txt | sort)
    done
    run -0 chunk-convert train.txt -o a.bf --validation-output b.bf
    [[ $output == *"train.txt: it looks shuffled"* ]]
}

@test "a flag that cannot act on these formats is not ignored in silence" {
    fails_with 2 '--min-elo applies only to Leela records' chunk-convert "$OWN_DATA/leela/games.pgn" --min-elo 2000 -o a.vf
    run -0 chunk-convert "$GAMES" --pawn-score 208 -o a.binpack
    [[ $output == *'warning: '*'--pawn-score does not apply to binpack, so its scores are copied'* ]]
    cmp <(as_text a.binpack) <(as_text "$GAMES")
}

@test "PGN is selected by player, rating and time control, and each filter's games are counted" {
    local pgn=$OWN_DATA/leela/players.pgn
    run -0 chunk-convert "$pgn" "$OWN_DATA/leela/games.pgn" --player ANN_B --min-elo 1300 --time-control blitz -o a.chunkpack
    for part in '3 games of other players' '1 game without a rating' '1 game at another time control' \
        'games.pgn: skipped 2 games of other players' 'wrote 6 positions of 2 games'; do
        [[ $output == *"$part"* ]]
    done
    run -0 chunk-convert "$pgn" --player 'Anna Berg' -o b.chunkpack
    [[ $output == *"similar names"*"'Berg,A' (1 game)"*'wrote 2 positions'* ]]
    run -0 chunk-convert "$pgn" --player 'Anna Berg' --player Berg,A -o b.chunkpack
    [[ $output == *'wrote 7 positions of 2 games'* && $output != *similar* ]]
}

@test "a selection that matches nothing says what there is, and writes nothing" {
    local pgn=$OWN_DATA/leela/players.pgn
    fails_with 1 "no game has 'Jorg Miller'; did you mean 'Müller, Jörg' (1 game)" \
        chunk-convert "$pgn" --player bob --player 'Jorg Miller' -o a.chunkpack
    fails_with 1 "the commonest names are 'bob' (3 games)" chunk-convert "$pgn" --player zzzzzz -o a.chunkpack
    fails_with 1 "the commonest are blitz '180+2' (2 games)" chunk-convert "$pgn" --time-control 3+2 -o a.chunkpack
    fails_with 1 '3 games outside the range of ratings' chunk-convert "$pgn" --max-elo 100 --player bob -o a.chunkpack
    fails_with 2 '--player applies only to Leela records' chunk-convert "$pgn" --player bob -o a.vf
    fails_with 2 '--player applies only to PGN' chunk-convert "$OWN_DATA/leela/games-v1.chunkpack" --player bob -o a.chunkpack
    [[ ! -e a.chunkpack ]]
}
