#!/usr/bin/env bats
# chunk-label: new scores and results.

load common

GAMES=$OWN_DATA/games.binpack
NET=$OWN_DATA/nets/tiny.bin
ENDGAMES=$OWN_DATA/syzygy/endgames
MOCK=$BUILD/tests/mock-engine

# field NAME FILE: prints that field of each position.
field() {
    chunk-convert --quiet "$2" -o - --output-format plain | sed -n "s/^$1 //p"
}

# all_but NAME FILE: prints the other fields.
all_but() {
    chunk-convert --quiet "$2" -o - --output-format plain | grep -v "^$1 "
}

# entry FEN SCORE RESULT: prints a position in the plain format.
entry() {
    printf 'fen %s\nmove 0000\nscore %s\nply 0\nresult %s\ne\n' "$@"
}

few_games() {
    chunk-convert --quiet "$GAMES" --head "${1:-300}" -o few.binpack
}

need_tables() {
    need_outside_data
    TABLES=$PLYLINE_TEST_DATA/syzygy
    chunk-label --syzygy "$TABLES" "$GAMES" -o /dev/null --output-format bin --quiet ||
        { [[ $? == 2 ]] && skip "Fathom is not installed"; }
}

outcomes() {
    python3 "$BATS_TEST_DIRNAME/leela_outcomes.py" "$@"
}

@test "an NNUE's labels are net-eval's values, and all else stays, games too" {
    chunk-label "$GAMES" --teacher "$NET" -o out.binpack --json >report
    jq -e '.positions == 20032 and .scored == 20032 and .games == 243 and .warnings == []' report
    diff <(field score out.binpack) <(field fen "$GAMES" | net-eval "$NET" | cut -f 1)
    diff <(all_but score out.binpack) <(all_but score "$GAMES")
    (($(stat -c %s out.binpack) < 2 * $(stat -c %s "$GAMES")))
    [[ $(echo out*) == out.binpack ]]
}

@test "scores are converted to the student's unit, blended and rescaled" {
    few_games
    chunk-label few.binpack --teacher "$NET" --net sf12 -o unit.plain
    chunk-label few.binpack --teacher "$NET" --blend 0.25 --pawn-score 100 --rescale 2 -o blend.plain
    chunk-label few.binpack --rescale 0.5 -o half.plain
    paste <(field fen few.binpack | net-eval "$NET" | cut -f 1) <(field score few.binpack) \
        <(field score unit.plain) <(field score blend.plain) <(field score half.plain) >table
    awk 'function far(a, b) { return (a - b) ^ 2 > 0.2501 }
        far($3, 2.08 * $1) || far($4, $1 / 4 + 1.5 * $2) || far($5, $2 / 2) { exit 1 } END { if (NR != 300) exit 1 }' table
}

@test "mates are not blended or rescaled, unscored positions stay so, and lone results gain a score" {
    local fen='4k3/8/8/8/8/8/8/3QK3 w - - 0 1' value
    value=$(net-eval "$NET" <<<"$fen" | cut -f 1)
    { entry "$fen" 31990 1 && entry "$fen" 32002 1 && entry "$fen" none 1 && entry "$fen" 20000 none; } >in.plain
    chunk-label in.plain --rescale 2 -o out.plain
    [[ $(field score out.plain | xargs) == '31990 32002 none 30000' ]]
    chunk-label in.plain --teacher "$NET" --blend 0 --pawn-score 100 -o out.plain 2>log
    grep '1 position stayed unscored' log
    [[ $(field score out.plain | xargs) == "31990 32002 $value 20000" && $(field result out.plain | xargs) == '1 1 1 none' ]]
    chunk-label in.plain --teacher "$NET" --score-unscored -o out.plain
    [[ $(field score out.plain | sort -u) == "$value" ]]
}

@test "PGN games without evaluations get scores" {
    chunk-label "$ENDGAMES.pgn" --teacher "$NET" --blend 0.5 --pawn-score 100 -o out.binpack
    diff <(field fen out.binpack | cut -d ' ' -f 1,2) <(cut -d ' ' -f 1,2 "$ENDGAMES.tsv")
    diff <(field score out.binpack) <(cut -f 1 "$ENDGAMES.tsv" | net-eval "$NET" | cut -f 1)
    [[ $(field result out.binpack | sort -u) == 0 ]]
}

@test "a search finds mates, and scores positions that have no move" {
    { entry 'k7/8/1K6/8/8/8/8/6Q1 w - - 0 1' 0 0 && entry 'k7/1Q6/1K6/8/8/8/8/8 b - - 0 1' 0 0 &&
        entry 'k7/2Q5/1K6/8/8/8/8/8 b - - 0 1' 5 0; } >in.plain
    chunk-label in.plain --teacher "$NET" --depth 3 -o out.plain
    [[ $(field score out.plain | xargs) == '31999 -32000 0' ]]
    chunk-label in.plain --teacher "$OWN_DATA/nets/leela.pb.gz" --nodes 200 -o out.plain
    [[ $(field score out.plain | xargs) == '31999 -32000 0' ]]
}

@test "a Leela net's labels are net-eval's centipawns, with the moves that led to each position" {
    local net=$OWN_DATA/nets/leela.pb.gz
    few_games 150
    chunk-label few.binpack --teacher "$net" -o out.plain
    awk '$1 == "fen" { fen = substr($0, 5) } $1 == "move" { move = $2 }
        $1 == "ply" { if (NR < 6 || $2 != ply + 1) line = fen " moves"; ply = $2; print line; line = line " " move }' \
        out.plain | sed 's/ moves$//' >questions
    diff <(field score out.plain) <(net-eval "$net" --json <questions | jq .centipawns)
    (($(field score out.plain | sort -u | wc -l) > 10))
}

@test "an engine is told the game's moves and its limit, and is started again after a failure" {
    few_games 40
    chunk-label few.binpack --engine "$MOCK score=50 log=log" --nodes 7 --pawn-score 200 -o out.plain
    [[ $(field score out.plain | sort -u) == 100 && $(grep -c '^go nodes 7' log) -ge 40 ]]
    grep " moves $(field move few.binpack | head -3 | xargs)\$" log
    chunk-label few.binpack --engine "$MOCK score=50 fault=crash at=9" --nodes 7 --pawn-score 200 -o again.plain
    cmp out.plain again.plain
    fails_with 1 'few.binpack: the game from record 1: the engine failed twice' \
        chunk-label few.binpack --engine "$MOCK fault=crash at=1" --nodes 7 -o bad.plain
    fails_with 1 'no score for any position' chunk-label few.binpack --engine "$MOCK score=none" --nodes 7 -o bad.plain
    [[ $(echo bad*) == 'bad*' ]]
}

@test "the output is the same on any number of threads, and through pipes" {
    few_games 2000
    chunk-label few.binpack --teacher "$NET" --nodes 50 --threads 1 -o one.vf.zst
    chunk-label few.binpack --teacher "$NET" --nodes 50 --threads 5 -o five.vf.zst
    cmp one.vf.zst five.vf.zst
    chunk-label "$GAMES" "$GAMES" --teacher "$NET" --threads 1 -o one.binpack
    cat "$GAMES" "$GAMES" | chunk-label - --teacher "$NET" --threads 3 -o - --output-format binpack | cmp - one.binpack
}

@test "the same command continues after SIGKILL and SIGTERM, to the same bytes" {
    local label=(chunk-label - --input-format binpack --teacher "$NET" -o out.bf --threads 2 --json) signal tool writer
    for _ in {1..60}; do cat "$GAMES"; done >many.binpack
    chunk-label many.binpack --teacher "$NET" -o whole.bf
    mkfifo pipe
    for signal in KILL TERM; do
        "${label[@]}" <pipe 3>&- &
        tool=$!
        exec {writer}>pipe
        cat many.binpack >&"$writer"
        eventually test -s out.bf.part
        # The first journal counts nothing, and the next comes after a second.
        [[ $signal == TERM ]] || eventually grep -qE 'positions\W+[1-9]' out.bf.part.journal
        kill -"$signal" $tool
        wait $tool || true
        exec {writer}>&-
        [[ ! -e out.bf ]]
        fails_with 2 'begun with other inputs' "${label[@]}" <"$GAMES"
        fails_with 2 'other settings' "${label[@]}" --blend 0.5 --pawn-score 100 <many.binpack
        "${label[@]}" <many.binpack | jq -e '.resumed_positions > 0 and .resumed_positions + .scored == 60 * 20032'
        cmp out.bf whole.bf
        rm out.bf
        [[ $(echo out*) == 'out*' ]]
    done
}

@test "a bad record is an error that keeps the earlier output and the finished work" {
    chunk-convert "$GAMES" -o good.plain
    { cat good.plain && entry '8/8/8/8/8/8/8/8 w - - 0 1' 0 0; } >in.plain
    chunk-convert "$GAMES" --head 9 -o out.bin
    cp out.bin earlier.bin
    fails_with 1 'in.plain: ' chunk-label in.plain --teacher "$NET" -o out.bin
    cmp out.bin earlier.bin
    chunk-label good.plain --teacher "$NET" -o out.bin --json | jq -e '.resumed_positions > 0 and .positions == 20032'
}

@test "the same command continues after the disk was full" {
    chunk-label "$GAMES" --rescale 2 -o whole.bf
    fails_with 1 'out.bf.part: cannot write' prlimit --fsize=600000 chunk-label "$GAMES" --rescale 2 -o out.bf
    chunk-label "$GAMES" --rescale 2 -o out.bf --json | jq -e '.resumed_positions > 0'
    cmp out.bf whole.bf
}

@test "an output never takes the place of an input, the teacher or a file of another kind" {
    few_games
    cp "$NET" "$NET.shape" .
    cp tiny.bin other.bin
    echo mine >out.bf.part
    cksum ./* >"$BATS_TEST_TMPDIR.sums"
    fails_with 2 'one of its own inputs' chunk-label few.binpack --teacher tiny.bin -o ./few.binpack
    fails_with 2 'replace the teacher' chunk-label few.binpack --teacher tiny.bin -o tiny.bin
    fails_with 2 'not training data' chunk-label few.binpack --teacher tiny.bin -o other.bin
    fails_with 2 'out.bf.part: the file exists' chunk-label few.binpack --teacher tiny.bin -o out.bf
    fails_with 1 'none.bf: cannot open' chunk-label few.binpack none.bf --teacher tiny.bin -o new.bf
    cksum ./* | diff - "$BATS_TEST_TMPDIR.sums"
}

@test "an output that is a link stays one, and a folder in its place is refused before the work" {
    ln -s real.bf link.bf
    chunk-label "$GAMES" --rescale 2 -o link.bf
    [[ -L link.bf && -s real.bf ]]
    mkdir folder.bf
    fails_with 1 'Is a directory' chunk-label "$GAMES" --rescale 2 -o folder.bf
    [[ ! -e folder.bf.part ]]
}

@test "flags that would do nothing are refused" {
    local pack=$OWN_DATA/leela/games-v1.chunkpack
    fails_with 2 'nothing to do' chunk-label "$GAMES" -o out.bf
    fails_with 2 'nothing to do' chunk-label "$pack" -o out.tar
    fails_with 2 '--depth needs --teacher' chunk-label "$GAMES" --rescale 2 --depth 3 -o out.bf
    fails_with 2 'unit of the old scores' chunk-label "$GAMES" --teacher "$NET" --blend 0.5 -o out.bf
    fails_with 2 'need --blend' chunk-label "$GAMES" --teacher "$NET" --rescale 2 -o out.bf
    fails_with 2 'only by a search' chunk-label "$GAMES" --engine "$MOCK" -o out.bf
    fails_with 2 '--deblunder does not apply' chunk-label "$GAMES" --deblunder -o out.bf
    fails_with 2 'only a Leela net' chunk-label "$pack" --teacher "$NET" -o out.tar
    fails_with 2 'needs inputs of the same records' chunk-label "$GAMES" --deblunder -o out.tar
    PLYLINE_FATHOM=/none.so fails_with 2 'apt install libfathom-dev' chunk-label "$GAMES" --syzygy . -o out.bf
    [[ $(echo out*) == 'out*' ]]
}

@test "results are python-chess's, and are carried back through each game" {
    need_tables
    chunk-convert "$ENDGAMES.pgn" -o games.chunkpack
    chunk-convert games.chunkpack -o in.binpack
    chunk-label in.binpack --syzygy "$TABLES" -o out.binpack --json >report
    diff <(field result out.binpack) <(cut -f 2 "$ENDGAMES.tsv")
    diff <(all_but result out.binpack) <(all_but result in.binpack)
    jq -e ".changed_results == $(cut -f 2 "$ENDGAMES.tsv" | grep -c 1)" report
}

@test "lone positions get their own results, and give none to their neighbours" {
    local fen
    need_tables
    while IFS=$'\t' read -r fen _; do
        entry '4k3/pp6/8/8/8/8/PP6/4K3 w - - 0 1' 7 0
        entry "$fen" 7 none
    done <"$OWN_DATA/syzygy/python-chess.tsv" >in.plain
    chunk-label in.plain --syzygy "$TABLES" -o out.plain
    diff <(field result out.plain) <(cut -f 2 "$OWN_DATA/syzygy/python-chess.tsv" | sed 's/^/0\n/')
}

@test "Leela records get python-chess's results and plies to mate, in each packaging" {
    need_tables
    chunk-convert "$ENDGAMES.pgn" -o in/
    chunk-label in --syzygy "$TABLES" -o out/
    paste "$ENDGAMES.tsv" <(outcomes in) <(outcomes out) >table
    awk -F '\t' '$6 != $2 || $7 != ($3 == "-" ? $5 : $3) { print; exit 1 }' table
    chunk-label in --syzygy "$TABLES" -o out.tar --threads 1
    chunk-label in --syzygy "$TABLES" -o out.chunkpack --threads 3
    chunk-convert out.tar -o from-tar/
    chunk-convert out.chunkpack -o from-pack/
    diff -r out from-tar
    diff -r out from-pack
    [[ $(echo out*) == 'out out.chunkpack out.tar' ]]
}

@test "the games of a chunk that holds several are rescored apart" {
    need_tables
    chunk-convert "$ENDGAMES.pgn" -o in/
    mkdir joined
    find in -name '*.gz' | sort -V | xargs zcat | gzip >joined/all.gz
    chunk-label in --syzygy "$TABLES" -o apart/
    chunk-label joined --syzygy "$TABLES" -o together/
    diff <(outcomes apart) <(outcomes together)
}

@test "deblundering follows the rule of lc0's rescorer, and changes nothing else" {
    local games=${PLYLINE_TEST_DATA:-}/leela/selfplay blunders
    need_outside_data
    blunders=$(chunk-label "$games" --deblunder -o soft/ --json | jq .blunders)
    [[ $blunders -gt 20 && $(outcomes "$games" soft 0.1 0.06) == "$blunders" ]]
    blunders=$(chunk-label "$games" --deblunder-threshold 0.3 --deblunder-width 0 -o hard/ --json | jq .blunders)
    [[ $blunders -gt 0 && $(outcomes "$games" hard 0.3 0) == "$blunders" ]]
}

@test "records before V6 keep their bytes where there is nothing to correct" {
    local version
    need_tables
    for version in v3 v4 v5; do
        chunk-label "$PLYLINE_TEST_DATA/leela/versions/$version.gz" --syzygy "$TABLES" --deblunder -o $version/
        cmp <(zcat $version/*.gz) <(zcat "$PLYLINE_TEST_DATA/leela/versions/$version.gz")
    done
}

@test "Leela records continue after a damaged chunk is mended, but not from damaged work" {
    local place
    need_outside_data
    cp -r --no-preserve=mode "$PLYLINE_TEST_DATA/leela/selfplay" in
    chunk-label in --deblunder -o whole/
    printf damage | dd of=in/game_30.gz bs=1 seek=999 conv=notrunc
    fails_with 1 game_30.gz chunk-label in --deblunder -o out/
    [[ ! -e out ]]
    cp "$PLYLINE_TEST_DATA/leela/selfplay/game_30.gz" in
    for place in 3 9 23 31 39 45 500; do
        cp out.part bad.part
        cp out.part.journal bad.part.journal
        printf '\x7f\x55' | dd of=bad.part bs=1 seek=$place conv=notrunc
        fails_with 1 'bad.part: it is damaged' chunk-label in --deblunder -o bad/
        [[ ! -e bad ]]
    done
    chunk-label in --deblunder -o out/ --json | jq -e '.resumed_positions > 0 and .positions == 3248'
    diff -r out whole
}
