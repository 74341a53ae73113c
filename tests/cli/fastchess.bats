#!/usr/bin/env bats
# match-run in the place of fastchess and cutechess-cli, and under the workers that call them.

load common
load match_run_common
load match_transcript

ENGINES=(-each depth=1 option.Hash=16 -engine cmd=mock-engine name=a 'args=score=material greed=60'
    -engine cmd=mock-engine name=b 'args=score=material style=1 greed=30')
BOOK=$OWN_DATA/match/openings.epd

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    PATH=$PWD:$BUILD/tests:$PATH
    for name in fastchess fastchess-ob cutechess-cli; do
        ln -s "$BUILD/bin/match-run" $name
    done
}

@test "its output, games and final positions are those of fastchess" {
    ln -s "$OWN_DATA/match" DATA
    while IFS=$'\t' read -r line checksum counts; do
        mapfile -d '' flags < <(xargs printf '%s\0' <<<"$line")
        transcript fastchess "${ENGINES[@]}" "${flags[@]}" >ours
        printf '%s\nfastchess: %s\n' "$line" "$counts"
        tail output
        [[ $(sha256sum <ours) == "$checksum"* ]]
    done <"$OWN_DATA/match/fastchess.tsv"
}

@test "under its own name, -output prints the same lines" {
    flags=("${ENGINES[@]}" -openings "file=$BOOK" order=random -srand 4 -rounds 3 -maxmoves 20)
    for format in fastchess cutechess; do
        diff <(fastchess "${flags[@]}" -output format=$format | grep -v Time) <(match-run "${flags[@]}" -output format=$format | grep -v Time)
    done
}

@test "both workers find their version, and ours is still told" {
    [[ $(fastchess-ob --version | grep -oE '[0-9]+\.[0-9]+(\.[0-9]+)?' | head -n 1) == 1.8.1 ]]
    fastchess --version | grep -E 'fastchess alpha [0-9.]+ [0-9]+-58072f23$'
    PLYLINE_FASTCHESS_COMMIT=abcdef1 fastchess --version | grep -e '-abcdef1$'
    [[ $(fastchess --version | tail -n 1) == "$(match-run --version)" ]]
    [[ $(match-run --version) != *fastchess* ]]
}

@test "OpenBench's command gets ASCII lines with no gap, and the engine's comments" {
    fastchess-ob -recover -variant standard -testEnv -concurrency 2 -rounds 3 -games 2 -maxmoves 3 \
        -engine cmd=mock-engine proto=uci tc=inf nodes=5 option.Threads=1 name=E-dev arg=info=info_string_pgncomment_\{hi\} \
        -engine cmd=mock-engine proto=uci tc=inf nodes=5 name=E-base $'arg=info=info_score_cp_1_pv_a1a1_\xff' \
        -openings "file=$BOOK" format=epd order=random start=3 -srand 7 \
        -pgnout file=a.pgn seldepth=true nodes=true 'match_line=^info string pgncomment .*' >out
    [[ $(sed '/^$/q' out | grep -c '^Finished game') == 6 ]]
    run ! env LC_ALL=C grep -P '[^ -~]' out
    grep -x "Warning; E-dev doesn't have option Threads" out
    grep -E '^Warning; Illegal PV move - move a1a1 from E-base :: Info; .* :: Position; fen .* :: Moves; ' out
    grep -F ', n=77, sd=0, line="info string pgncomment (hi)"}' a.pgn
}

@test "fishtest's command gets whole pairs, the file's CRC and each forfeit once" {
    echo '[Event "old"]' >a.pgn
    fastchess -testEnv -recover -repeat -games 2 -rounds 4 -ratinginterval 1 -scoreinterval 1 -autosaveinterval 0 -report penta=true \
        -pgnout file=a.pgn append=false -crc32 pgn=true -site s -event 'Batch 1: a vs b' -srand 9 -concurrency 2 -check-mate-pvs \
        -openings "file=$BOOK" format=epd order=random plies=16 start=2 -maxmoves 3 \
        -engine name=New tc=60+1 cmd=mock-engine dir=. 'args=fault=crash at=5' -engine name=Base tc=60+1 cmd=mock-engine dir=. -each proto=uci >out 2>&1
    [[ $(sed -n 's/^Games: \([0-9]*\),.*/\1/p' out | xargs) == '2 4 6 8' ]]
    [[ $(grep -c -E 'disconnect|stall|on time|timeout' out) == "$(grep -c abandoned a.pgn)" ]]
    crc=$(python3 -c 'import zlib; print(hex(zlib.crc32(open("a.pgn", "rb").read())))')
    [[ $(grep CRC32 out | tail -n 1) == "File a.pgn has CRC32: $crc" && $(grep -c '^\[Event ' a.pgn) == 8 ]]
    grep -x 'Finished match' out
}

@test "as fastchess, each run is a new match, and a crash needs -recover" {
    fastchess "${ENGINES[@]}" -openings "file=$BOOK" -maxmoves 1 -pgnout file=a.pgn
    fastchess "${ENGINES[@]}" -openings "file=$BOOK" -maxmoves 1 -pgnout file=a.pgn
    [[ $(grep -c '^\[Event ' a.pgn) == 8 ]]
    fastchess -config file=config.json -rounds 3 | grep '^Games: 6,'
    fastchess "${ENGINES[@]}" -each arg=log=log -maxmoves 1 -rounds 1
    [[ $(grep -c '^go ' log) == 4 ]]
    fails_with 1 'add -recover' fastchess "${ENGINES[@]}" -each args=fault=crash
    echo '{"mine": 1}' >config.json
    fastchess "${ENGINES[@]}" -maxmoves 1
    [[ $(<config.json) == '{"mine": 1}' ]]
}

@test "a match that fastchess saved continues to fastchess's own result" {
    cp "$BOOK" .
    cp "$OWN_DATA/match/fastchess-config.json" config.json
    match-run -config file=config.json -rounds 8 >out
    [[ $(grep -c '^Finished game' out) == 8 ]]
    grep -x 'Elo: -0.00 +/- 186.24, nElo: 0.00 +/- 170.24' out
    grep '^Ptnml(0-2): \[2, 0, 4, 0, 2\]' out
}

@test "as cutechess-cli it plays single games and prints that program's report" {
    printf '[{"name": "my engine", "command": "mock-engine score=-900", "protocol": "uci",
        "options": [{"name": "Hash", "value": 2, "default": 1}, {"name": "Gone", "value": 1, "default": 1}]}]' >engines.json
    [[ $(cutechess-cli -engines) == 'my engine' ]]
    cutechess-cli -engine cmd=mock-engine name=a -engine 'conf=my engine' arg=log=log -each proto=uci tc=inf depth=1 trust -rounds 3 \
        -openings "file=$BOOK" -resign movecount=1 score=500 -sprt elo0=0 elo1=10 alpha=0.05 beta=0.05 >out
    grep -x 'setoption name Hash value 2' log
    grep -A 20 '^Score of a vs my engine: 3 - 0 - 0' out | diff - <(
        cat <<'END'
Score of a vs my engine: 3 - 0 - 0  [1.000] 3
...      a playing White: 2 - 0 - 0  [1.000] 2
...      a playing Black: 1 - 0 - 0  [1.000] 1
...      White vs Black: 2 - 1 - 0  [0.667] 3
Elo difference: inf +/- nan, LOS: 100.0 %, DrawRatio: 0.0 %
SPRT: llr 0.106 (3.6%), lbound -2.94, ubound 2.94

Player: a
   "Win: Black wins by adjudication": 1
   "Win: White wins by adjudication": 2
Player: my engine
   "Loss: Black wins by adjudication": 1
   "Loss: White wins by adjudication": 2
Finished match
END
    )
}
