#!/usr/bin/env bats
# match-run's logs, files, books, tablebases and pondering.

load common
load match_run_common

BOOK=$OWN_DATA/match/openings.epd

@test "the log has messages from its level up, the engines' lines on request, and the error" {
    play "" fault=illegal -log file=warn.log -each stderr=errors arg=say=oops -pgnout a.pgn
    grep -F 'makes an illegal move: a1a1)}' a.pgn
    grep 'WARN.*b forfeits' warn.log
    run ! grep -E 'INFO|Engine' warn.log
    grep -x oops errors
    play say=oops "" -maxmoves 1 -show-latency -log file=warn.log append=false level=info engine=true
    grep -F 'a <--- go depth 1' warn.log
    grep -F '<stderr> a ---> oops' warn.log
    grep 'Engine b latency: ' warn.log
    run ! grep forfeits warn.log
    run -2 play "" "" -each option.Nothing=1 -log file=packed compress=true
    zcat packed*.gz | grep 'FATAL.*has no option'
}

@test "no output takes the place of an input, of another output or of a file of another kind" {
    cp "$BOOK" book.epd
    echo notes >notes
    for flag in -epdout -pgnout -log; do
        fails_with 2 'would replace' play "" "" -openings file=book.epd $flag file=./book.epd append=false
    done
    fails_with 2 'would replace' play "" "" -pgnout a -epdout a
    fails_with 2 notes play "" "" -epdout file=notes append=false
    fails_with 1 'is not PGN' play "" "" -pgnout file=notes append=false
    fails_with 2 notes play "" "" -config outname=notes
    cmp book.epd "$BOOK"
    [[ $(<notes) == notes ]]
}

@test "every notation holds the same games, and comments have the details in fastchess's order" {
    for notation in san lan uci; do
        play "score=material greed=50" score=material -openings "file=$BOOK" -rounds 5 -pgnout file=$notation.pgn notation=$notation \
            pv=true tbhits=true hashfull=true nps=true seldepth=true nodes=true latency=true timeleft=true
        chunk-convert $notation.pgn -o $notation.plain
    done
    cmp san.plain lan.plain
    cmp san.plain uci.plain
    grep -E 'N[a-h][1-8]x[a-h][1-8]' lan.pgn
    grep -E '/3 [0-9.]+s, tl=0.000s, latency=[0-9.]+s, n=77, sd=5, nps=900, hashfull=4, tbhits=2, pv="[a-h1-8]{4}"}' san.pgn
    fails_with 2 'no regular expression' play "" "" -pgnout 'match_line=('
}

@test "PVs are checked on request, and -strict stops at the first warning" {
    run -0 play info=info_score_mate_2_pv_e2e4 "" -games 1 -maxmoves 1
    [[ $output != *Warning* ]]
    run -0 play info=info_score_mate_2_pv_e2e4 info=info_score_mate_1 -games 1 -maxmoves 1 -check-mate-pvs
    [[ $output == *'Incomplete mating PV - from a'*'Bestmove does not match'*'Sign mismatch in mate scores 2 and 1 from a (White)'* ]]
    run -0 play info=info_score_cp_0_pv_f2f3_e7e5_g2g4_d8h4_a2a3 "" -games 1 -maxmoves 1 -check-mate-pvs
    [[ $output == *'PV continues after checkmate - move a2a3 from a'* ]]
    fails_with 1 'Illegal PV move' play info=info_score_cp_0_pv_e2e5 "" -strict
    fails_with 1 'forfeit in game 1' play fault=illegal "" -strict
    play score=material score=material -strict -check-mate-pvs
}

@test "-config continues a killed match to the counts of an unbroken one, with or without its games" {
    flags=(-openings random=4 -srand 3 -maxmoves 30 -resign score=300 -each "arg=score=material" -concurrency 2)
    play greed=50 "" "${flags[@]}" -rounds 150 --tsv >unbroken
    for pgn in "" "-pgnout a.pgn"; do
        rm -f saved.json
        # shellcheck disable=SC2086  # It is no word, or two.
        mock_match greed=50 "" "${flags[@]}" $pgn -rounds 150 -wait 20 -config outname=saved.json -autosaveinterval 1
        "${MATCH[@]}" >/dev/null &
        eventually jq -e '.stats["a vs b"].wins > 0' saved.json
        kill -KILL $!
        wait $! || true
        match-run -config file=saved.json -wait 0 --tsv | cmp - unbroken
    done
    [[ $(grep -c '^\[Event ' a.pgn) == 300 ]]
    fails_with 1 'add stats=false' match-run -config file=saved.json -maxmoves 5
    [[ $(match-run -config file=saved.json stats=false -wait 0 -rounds 1 | grep -c ^Finished) == 2 ]]
    head -c 200 saved.json >cut.json
    fails_with 1 'cut.json: it is not JSON' match-run -config file=cut.json
}

@test "a bare -config continues the same command, and version 1 of its file is read" {
    play "" "" -openings random=4 -maxmoves 1 -config
    run -0 play "" "" -openings random=4 -maxmoves 1 -config -rounds 2
    [[ $output == *'continuing after the 2 games'*'] 4'* ]]
    play "" "" -openings random=4 -maxmoves 1 -config outname=named.json
    run -0 play "" "" -openings random=4 -maxmoves 1 -config outname=named.json -rounds 2
    [[ $output == *'continuing after the 2 games'* ]]
    run -0 play "" "" -openings random=4 -maxmoves 2 -config outname=named.json
    [[ $output == *'Finished game 1 '* ]]
    cp "$BOOK" "$OWN_DATA/match/config-v1.json" .
    # Its engine had other bytes.
    PATH=$BUILD/tests:$PATH fails_with 1 'had other engines' match-run -config file=config-v1.json -each depth=2
    PATH=$BUILD/tests:$PATH match-run -config file=config-v1.json stats=false -rounds 4 | grep '^Games: 8, Wins: 4, Losses: 4'
}

@test "a match of plyline 0.1.0 continues in its own order of the book" {
    # shellcheck disable=SC2016  # It is for the script.
    printf '#!/bin/sh\nexec "$MOCK" "$@"\n' >engine
    chmod +x engine
    awk '/^\[Event / { ++games } games <= 3' "$OWN_DATA/match/shuffled-v1.pgn" >a.pgn
    MOCK=$MOCK match-run -engine name=a -engine name=b arg=style=1 -each cmd=./engine depth=1 -rounds 3 -maxmoves 1 \
        -openings "file=$BOOK" order=random -srand 5 -pgnout a.pgn
    diff <(tag_values MatchRun a.pgn) <(tag_values MatchRun "$OWN_DATA/match/shuffled-v1.pgn")
}

@test "a Polyglot book gives both games of a pair one opening, to the depth asked for" {
    play "" "" -openings "file=$OWN_DATA/match/book.bin" plies=3 -srand 1 -rounds 20 -maxmoves 1 -pgnout a.pgn
    grep -o '^1\..*{book}' a.pgn | sed 's/ {book}//g' >openings
    [[ $(sort -u openings | paste -s -d ,) == '1. d4 d5 2. c4,1. e4 c5 2. Nf3,1. e4 e5 2. Nf3' ]]
    [[ $(sed -n '1~2p' openings) == "$(sed -n '2~2p' openings)" ]]
    play "" "" -bookmode ram -each "book=$OWN_DATA/match/book.bin" bookdepth=2 -maxmoves 1 -pgnout b.pgn
    [[ $(tag_values PlyCount b.pgn | xargs) == '6 6' ]]
    fails_with 1 openings.epd play "" "" -each "book=$BOOK"
}

@test "DFRC gives the sides different back ranks, and engines the rooks' files" {
    play log=log "" -variant dfrc -srand 1 -rounds 5 -maxmoves 1 -pgnout a.pgn
    [[ $(tag_values FEN a.pgn | awk -F '[/ ]' 'toupper($1) != $8' | sort -u | wc -l) == 5 ]]
    grep -E '^position fen .* w [A-H]{2}[a-h]{2} - 0 1' log
}

@test "tablebases end games, for the results and pieces that are asked for" {
    need_outside_data
    printf '%s\n' '4k3/8/8/8/8/8/3q4/R3K3 w - - 5 9' '4k3/8/8/8/8/8/r7/2R1K3 w - - 0 9' >book.epd
    verdicts() {
        play greed=100 greed=100 -openings file=book.epd -games 1 -rounds 2 -maxmoves 1 -tb "$PLYLINE_TEST_DATA/syzygy" "$@" |
            sed -n 's/^Finished.*: \([^ ]*\) {.*SyzygyTB}/\1/p' | xargs
    }
    [[ $(verdicts) == '1-0 1/2-1/2' && $(verdicts -tbignore50) == '1-0 1/2-1/2' ]]
    [[ $(verdicts -tbadjudicate DRAW) == 1/2-1/2 && $(verdicts -tbadjudicate WIN_LOSS) == 1-0 && $(verdicts -tbpieces 3) == 1-0 ]]
}

@test "a pondering engine is told of hits and misses, and plays the same games" {
    flags=(-openings "file=$BOOK" -rounds 2 -maxmoves 30 -each "args=greed=80 log=log" -engine name=c arg=style=2)
    play "" "" "${flags[@]}" -pgnout plain.pgn
    run ! grep -i ponder log
    play "" "" "${flags[@]}" -each ponder -pgnout pondered.pgn >out
    for line in 'setoption name Ponder value true' 'go ponder depth 1' ponderhit stop; do
        grep -x "$line" log
    done
    run ! grep Forfeits out
    diff <(grep -v '^\[' plain.pgn | sed 's/{[^}]*}//g' | xargs) <(grep -v '^\[' pondered.pgn | sed 's/{[^}]*}//g' | xargs)
}

@test "a pondering engine's output is taken while the other thinks, and one that never stops forfeits" {
    # This one moves only once the other has printed all that it has to.
    cat >waiter <<END
#!/bin/bash
while read -r line; do
    [[ \$line != 'go depth 2' ]] || until grep -q 'has pondered' log; do sleep 0.01; done
    echo "\$line"
done | "$MOCK" style=1
END
    chmod +x waiter
    run -0 match-run -engine "cmd=$MOCK" 'args=fault=chatty log=log' ponder depth=1 -engine cmd=./waiter depth=2 -games 1 -maxmoves 1
    [[ $output == *'Draw by adjudication'* ]]
    run -0 play fault=ponders-on "" -each ponder -games 1 -ping-ms 100
    [[ $output == *"White's connection stalls"* ]]
}

@test "engines get their first lines and processors, and White's scores are turned round" {
    printf '#!/bin/sh\ngrep Cpus_allowed_list /proc/self/status >cpus\nexec "%s" "$@"\n' "$MOCK" >engine
    chmod +x engine
    cpu=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)
    run -0 play "" "score=600 log=log" -each cmd=./engine 'initstr=one\ntwo' debug whitepov -games 1 -resign score=500 -use-affinity "$cpu"
    [[ $output == *'White wins by adjudication'* && $(cut -f 2 cpus) == "$cpu" ]]
    [[ $(sed -n 2,5p log | xargs) == 'one two uci debug on' ]]
    fails_with 2 'no processor 1023' play "" "" -use-affinity 1023
    fails_with 1 'no uciok in time' play fault=mute "" -startup-ms 50
}

@test "a running SPRT shows its Elo and LLR" {
    play "" "" -openings random=4 -maxmoves 1 -rounds 25 -sprt elo0=0 elo1=1 >out
    [[ $(grep -c '^LLR: ' out) == 3 && $(grep -c '^Elo: ' out) == 3 ]]
}

@test "--compliance passes a good engine, and names the step that a bad one fails" {
    match-run --compliance net-uci | grep -x 'Engine passed all compliance checks.'
    fails_with 1 'Step 4: ucinewgame, position and go wtime 100: it printed no info line with a score' match-run --compliance "$MOCK" score=none
    fails_with 1 'time is no integer' match-run --compliance "$MOCK" info=info_time_0.5
}
