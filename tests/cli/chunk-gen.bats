#!/usr/bin/env bats
# chunk-gen: games and search trees as training data.

load common

NET=$OWN_DATA/nets/tiny.bin
MOCK=$BUILD/tests/mock-engine
SMALL=(--quiet --teacher "$NET" --nodes 60)

# field NAME FILE: prints that field of each position.
field() {
    chunk-convert --quiet "$2" -o - --output-format plain | sed -n "s/^$1 //p"
}

# tag NAME PGN
tag() {
    sed -n "s/^\[$1 \"\(.*\)\"\]/\1/p" "$2"
}

has_journal_of() {
    jq -e ".games >= $2" "$1.journal" >/dev/null 2>&1
}

@test "the same games come out in every format, and whatever the threads" {
    chunk-gen "${SMALL[@]}" --games 70 --threads 1 -o one.vf --json >report
    chunk-gen "${SMALL[@]}" --games 70 --threads 3 -o three.vf
    cmp one.vf three.vf
    chunk-stat --json one.vf | jq -e --slurpfile made report '.games == 70 and .positions == $made[0].positions'
    for name in a.binpack a.bin a.plain.zst a.pgn.gz; do
        chunk-gen "${SMALL[@]}" --games 70 -o $name
        for key in move score result; do
            cmp <(field $key one.vf) <(field $key $name)
        done
    done
    chunk-gen "${SMALL[@]}" --games 70 -o - --output-format viriformat | cmp - one.vf
    chunk-gen "${SMALL[@]}" --games 70 --seed 1 -o other.vf
    run -1 cmp -s one.vf other.vf
}

@test "a move and its score are those of net-uci, and the result is the game's" {
    chunk-gen "${SMALL[@]}" --games 1 --random-plies 0 --depth 3 --nodes 1M --win-moves 0 --draw-moves 0 -o a.plain
    printf 'position startpos\ngo depth 3\n' | net-uci "$NET" >said
    [[ $(tail -n 1 said) == "bestmove $(field move a.plain | head -n 1)"* ]]
    grep "^info depth 3 .*score cp $(field score a.plain | head -n 1) " said

    chunk-gen "${SMALL[@]}" --games 30 --win-moves 0 -o b.pgn
    chunk-gen "${SMALL[@]}" --games 30 --win-moves 0 -o b.plain
    paste <(field score b.plain) <(field result b.plain) | awk '$1 == 31999' | sort -u | diff - <(printf '31999\t1\n')
    (($(grep -c '#' b.pgn) == $(tag Result b.pgn | grep -vc 1/2)))
}

@test "a limit of positions ends with a whole game, and a higher one goes on" {
    chunk-gen "${SMALL[@]}" --positions 500 -o a.vf --json >first
    jq -e '.positions >= 500 and .positions < 900 and .stopped_by == "positions"' first
    chunk-gen "${SMALL[@]}" --positions 500 -o a.vf --json | jq -e '.positions_per_second == 0'
    chunk-gen "${SMALL[@]}" --games 60 -o a.vf
    chunk-gen "${SMALL[@]}" --games 60 -o whole.vf
    cmp a.vf whole.vf
    chunk-gen "${SMALL[@]}" --max-time 0.2 -o a.vf --json | jq -e '.stopped_by == "max-time" and .games >= 60'
}

@test "finished games outlive SIGTERM and SIGKILL, and the same command continues" {
    games=0
    for signal in TERM KILL; do
        chunk-gen "${SMALL[@]}" --threads 1 --nodes 1000 -o a.vf &
        eventually has_journal_of a.vf $((games + 1))
        kill -$signal $!
        wait $! || [[ $? == $((128 + $(kill -l $signal))) ]]
        games=$(jq .games a.vf.journal)
    done
    printf 'half a game' >>a.vf
    chunk-gen "${SMALL[@]}" --nodes 1000 --games $((games + 2)) -o a.vf
    chunk-gen "${SMALL[@]}" --nodes 1000 --games $((games + 2)) -o whole.vf
    cmp a.vf whole.vf
}

@test "a file of version 1 is continued" {
    cp "$OWN_DATA"/datagen/v1.vf{,.journal} .
    chunk-gen --quiet --nodes 20 --max-plies 10 --games 3 -o v1.vf
    chunk-stat --json v1.vf | jq -e '.games == 3'
    cmp -n "$(stat -c %s "$OWN_DATA/datagen/v1.vf")" v1.vf "$OWN_DATA/datagen/v1.vf"
}

@test "an output that is not this command's own is left as it is" {
    chunk-gen "${SMALL[@]}" --games 3 -o a.vf
    cp a.vf kept
    for change in --seed=1 --nodes=61 --tree --net=sf15.1 --shard=1/2 --win-score=900 --variant=dfrc; do
        fails_with 2 'other settings' chunk-gen "${SMALL[@]}" --games 5 $change -o a.vf
    done
    fails_with 2 'another teacher' chunk-gen --nodes 60 --games 5 -o a.vf
    fails_with 1 'another process' flock a.vf chunk-gen "${SMALL[@]}" --games 5 -o a.vf
    cmp a.vf kept
    cat kept >>a.vf
    fails_with 2 'has changed' chunk-gen "${SMALL[@]}" --games 5 -o a.vf
    echo '{}' >a.vf.journal
    fails_with 2 damaged chunk-gen "${SMALL[@]}" --games 5 -o a.vf
    rm a.vf.journal
    fails_with 2 'no journal' chunk-gen "${SMALL[@]}" --games 5 -o a.vf
    cat kept kept | cmp - a.vf
}

@test "shards share out the seed's games, and a repeated seed is pointed out" {
    mkdir shards
    for shard in 0 1 2; do
        SLURM_ARRAY_TASK_ID=$shard SLURM_ARRAY_TASK_COUNT=3 SLURM_CPUS_PER_TASK=1 \
            "$ROOT/examples/10-slurm-datagen" shards "${SMALL[@]}" --max-opening-score 0 --games 4
    done
    chunk-gen "${SMALL[@]}" --max-opening-score 0 --games 12 -o whole.vf
    cmp <(field fen shards | sort) <(field fen whole.vf | sort)
    run -0 chunk-gen "${SMALL[@]:1}" --max-opening-score 0 --games 1 -o twin.vf
    [[ $output == *'whole.vf has the very same games'* ]]
    rm whole.vf twin.vf
    run -0 chunk-gen "${SMALL[@]:1}" --max-opening-score 0 --games 1 -o lone.vf
    [[ $output != *'very same games'* ]]
}

@test "openings have their range of plies, their book, their variant and their check" {
    short=("${SMALL[@]}" --max-plies 2 --max-opening-score 0)
    chunk-gen "${short[@]}" --random-plies 3-5 --games 40 -o range.plain
    [[ $(field ply range.plain | sed -n '1~2p' | sort -u | xargs) == '3 4 5' ]]

    chunk-gen "${short[@]}" --book "$OWN_DATA/match/book.epd" --random-plies 0 -o book.pgn --json |
        jq -e '.games == 3 and .stopped_by == "openings"'
    (($(tag FEN book.pgn | sort -u | wc -l) == 3))

    for variant in chess960 dfrc; do
        chunk-gen "${short[@]}" --variant $variant --random-plies 0 --games 20 -o $variant.pgn
        tag FEN $variant.pgn | awk -F '[/ ]' '$1 == tolower($8)' | sort -u | wc -l >$variant
    done
    (($(<chess960) == 20 && $(<dfrc) == 0))
    fails_with 1 'cannot hold Chess960' chunk-gen "${short[@]}" --variant dfrc --games 9 -o a.binpack
    [[ ! -e a.binpack && ! -e a.binpack.journal ]]

    chunk-gen "${short[@]}" --max-opening-score 40 --games 30 -o level.plain --json | jq -e '.unplayable_openings > 0'
    field score level.plain | awk 'NR % 2 && ($1 > 40 || $1 < -40) { exit 1 }'
}

@test "tree positions have net-eval's values in the student's unit, and none is in check" {
    chunk-gen "${SMALL[@]}" --tree --games 3 -o own.plain
    field fen own.plain | net-eval "$NET" | cut -f 1 | cmp - <(field score own.plain)
    chunk-stat --json own.plain | jq -e '.positions > 1000 and .in_check == 0 and .without_result == .positions'
    field score own.plain | awk '$1 > 500 || $1 < -500 { exit 1 }'

    chunk-gen "${SMALL[@]}" --tree --games 3 --pawn-score 300 -o tripled.plain
    field score own.plain | awk '{ print 3 * $1 }' | sort -un | cmp - <(field score tripled.plain | sort -un)

    chunk-gen "${SMALL[@]}" --tree --games 3 --tree-share 0.25 -o some.plain
    all=$(field fen own.plain | wc -l) some=$(field fen some.plain | wc -l)
    ((5 * some > all && 3 * some < all))
}

@test "roots come from data, and a searched score sees what material does not" {
    # White forks the king and the rook.
    fen='r3k3/p7/8/3N4/8/8/PP6/4K3 w - - 0 1'
    echo "$fen | 0 | 0.5" >root.txt
    chunk-gen --quiet --tree --depth 4 root.txt -o static.txt --json | jq -e '.stopped_by == "roots"'
    chunk-gen --quiet --tree --depth 4 --tree-score searched root.txt -o searched.txt
    grep -Fx "$fen | -100 | none" static.txt
    (($(grep -F "$fen" searched.txt | tail -n 1 | cut -d '|' -f 2) >= 100))

    roots=("${SMALL[@]}" --tree --nodes 5 "$OWN_DATA/games.binpack")
    chunk-gen "${roots[@]}" --games 7 -o parts.bf
    chunk-gen "${roots[@]}" --games 30 -o parts.bf
    chunk-gen "${roots[@]}" --games 30 --threads 1 -o whole.bf
    cmp parts.bf whole.bf
}

@test "a new file goes on where another ended, games follow the roots, and a pipe is not continued" {
    chunk-gen "${SMALL[@]}" --games 3 --max-plies 4 -o roots.vf
    trees=("${SMALL[@]}" --tree --max-plies 4 --max-opening-score 0)
    chunk-gen "${trees[@]}" roots.vf --play-on --games 5 -o whole.bf
    next=$(chunk-gen "${trees[@]}" roots.vf --play-on --games 2 -o first.bf --json | jq .next_game)
    chunk-gen "${trees[@]}" roots.vf --play-on --games 3 --first-game "$next" -o second.bf
    cat first.bf second.bf | cmp - whole.bf

    chunk-gen "${trees[@]}" - --games 1 -o piped.bf <roots.vf
    fails_with 2 'other inputs' chunk-gen "${trees[@]}" - -o piped.bf <roots.vf
}

@test "tablebases end a game with their result" {
    need_outside_data
    echo '8/8/8/4k3/8/8/3KP3/8 w - - 0 1' >drawn.epd
    echo '8/8/8/4k3/8/8/3KR3/8 b - - 0 1' >lost.epd
    for name in drawn lost; do
        run chunk-gen --nodes 50 --book $name.epd --random-plies 0 --max-opening-score 0 \
            --syzygy "$PLYLINE_TEST_DATA/syzygy" -o $name.plain
        ((status != 2)) || skip "Fathom is not installed"
    done
    [[ $(field result drawn.plain) == 0 && $(field result lost.plain) == -1 ]]
}

@test "a UCI engine gets its limits and options, and its scores are converted" {
    chunk-gen --quiet --engine "$MOCK score=50 log=said" --engine-option Hash=2 --soft-nodes 70 --opening-depth 9 \
        --net sf15.1 --max-plies 4 --games 2 --threads 1 -o a.plain
    [[ $(field score a.plain | sort -u) == 181 ]]
    for line in 'setoption name Hash value 2' 'go nodes 2800' 'go depth 9' stop; do
        grep -x "$line" said
    done
}

@test "a game that the engine spoils is left out, and a hopeless engine is an error" {
    chunk-gen --engine "$MOCK fault=crash at=7" --max-opening-score 0 --max-plies 4 --games 3 --threads 1 -o a.vf --json |
        jq -e '.games == 3 and .positions == 12 and .spoilt_games == 2'
    fails_with 1 'spoilt 10 games' chunk-gen --engine "$MOCK fault=illegal" --games 3 -o b.vf
    fails_with 1 'no score' chunk-gen --engine "$MOCK score=none" --max-plies 2 --games 3 -o b.vf
    fails_with 1 '--max-opening-score' chunk-gen --engine "$MOCK score=900" --games 3 -o b.vf
    [[ ! -e b.vf ]]
}

@test "an engine makes the openings by genfens" {
    cat >engine <<END
#!/bin/bash
[[ \$1 == genfens* ]] || exec "$MOCK"
printf '%s|' "\$@" >>asked
for ((n = 1; n <= \${COUNT:-64}; n++)); do
    printf 'chatter\ninfo string genfens %s w - - 0 %s\r\n' "\${BOARD:-4k3/pp6/8/8/8/8/PP6/4K3}" \$n
done
END
    chmod +x engine
    chunk-gen --quiet --engine ./engine --genfens --max-plies 2 --games 5 -o a.pgn
    [[ $(tag FEN a.pgn | cut -d ' ' -f 6 | xargs) == '1 2 3 4 5' && $(<asked) == 'genfens 64 seed '+([0-9])' book None|quit|'* ]]
    COUNT=3 fails_with 1 'gave 3 of the 64' chunk-gen --engine ./engine --genfens -o b.vf
    BOARD=8/8 fails_with 1 'bad FEN' chunk-gen --engine ./engine --genfens -o b.vf
}

@test "games become Leela records" {
    chunk-gen "${SMALL[@]}" --games 2 -o a.chunkpack
    chunk-gen "${SMALL[@]}" --games 3 -o a.chunkpack
    chunk-stat --json a.chunkpack | jq -e '.games == 3'
    rm a.chunkpack.pgn
    fails_with 2 'to continue from' chunk-gen "${SMALL[@]}" --games 1 -o a.chunkpack
}

# train RUN FLAG...
train() {
    train-step --quiet --net chess768:hidden=8 --run "$1" --listen --batch-size 256 --threads 1 --steps 40 "${@:2}" &
    chunk-gen "${SMALL[@]}" --tree --window-size 2000 --to "$1"
    wait $!
}

@test "a trainer that is fed directly continues to the bit" {
    train whole
    train parts --more-steps 25
    train parts
    train-ctl whole status --json | jq -e '.step == 40'
    cmp <(ckpt-export whole -o -) <(ckpt-export parts -o -)
}

@test "wrong command lines are refused, and write nothing" {
    fails_with 2 '--output' chunk-gen
    fails_with 2 'a range such as' chunk-gen --random-plies 9-8 -o a.vf
    fails_with 2 'not both' chunk-gen --teacher "$NET" --engine "$MOCK" -o a.vf
    fails_with 2 'needs an NNUE' chunk-gen --tree --engine "$MOCK" -o a.vf
    fails_with 2 'needs --tree' chunk-gen --tree-share 0.5 -o a.vf
    fails_with 2 'needs --engine' chunk-gen --genfens -o a.vf
    fails_with 2 'roots for --tree' chunk-gen "$OWN_DATA/games.binpack" -o a.vf
    fails_with 2 'no games' chunk-gen --tree -o a.pgn
    fails_with 1 missing.bin chunk-gen --teacher missing.bin -o a.vf
    fails_with 1 missing.epd chunk-gen --book missing.epd -o a.vf
    [[ -z $(ls) ]]
    cp "$NET" bare.bin
    fails_with 2 'needs --teacher-net' chunk-gen --teacher bare.bin -o a.vf
}
