#!/usr/bin/env bats
# net-uci's side of the UCI dialogue.

load common

TINY=$OWN_DATA/nets/tiny.bin
LEELA=$OWN_DATA/nets/leela.pb.gz

send() {
    printf '%s\n' "$@" >&"${COPROC[1]}"
}

# await PATTERN: reads up to the line that matches, which it leaves in $line. All that it read is in "heard".
await() {
    while read -r -t 60 line <&"${COPROC[0]}"; do
        echo "$line" >>heard
        [[ $line =~ $1 ]] && return
    done
    return 1
}

# answers_to COMMANDS ARGUMENT...: the commands are separated by semicolons, and timings are left out.
answers_to() {
    tr ';' '\n' <<<"$1" | net-uci "${@:2}" | sed -E 's/ nps [0-9]+ time [0-9]+//; s/ [0-9]+ nps//'
}

@test "it names its options and finds a mate by material alone" {
    run -0 answers_to 'uci;isready;position fen r6k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1;go depth 5'
    [[ $output == *'option name EvalFile'*'option name Hash'*'option name UCI_Chess960'*uciok*readyok* ]]
    [[ $output == *'score mate 2 '*'pv b3g8 a8g8 h6f7'* && ${lines[-1]} == 'bestmove b3g8' ]]
}

@test "a search under a node limit repeats after ucinewgame, however the net is named" {
    search='position startpos moves e2e4;go nodes 5000'
    answers_to "$search" "$TINY" | tail -n 2 >first
    grep -q ' nodes 5000 ' first
    cp "$TINY" 'my  net.bin'
    options='setoption name evalfile value my  net.bin;setoption name Net value chess768:hidden=16'
    answers_to "$options;go nodes 9000;ucinewgame;$search" | tail -n 2 | cmp - first
    run -0 answers_to "setoption name EvalFile value <empty>;$search" "$TINY"
    [[ $output == *'by material alone'* ]]
}

@test "its score is the net's own value" {
    # White's only move is h1g1, and then Black has no capture.
    value=$(net-eval "$TINY" <<<'k7/8/8/8/8/6pp/8/6K1 b - - 1 1' | cut -f1)
    run -0 answers_to 'position fen k7/8/8/8/8/6pp/8/7K w - - 0 1;go depth 1' "$TINY"
    [[ $output == *"score cp $((-value)) "* ]]
}

@test "an infinite search answers isready, and gives its move only on stop" {
    coproc net-uci "$TINY"
    send 'position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1' 'go infinite'
    await 'score mate 1'
    send isready
    await readyok
    run ! grep bestmove heard
    send stop
    await '^bestmove a1a8$'
    send 'position startpos' 'go movetime 3600000' stop
    await '^bestmove [a-h]'
    send quit
}

@test "isready, stop and quit act at once after an unknown line or a waiting command" {
    for net in "$TINY" "$LEELA"; do
        coproc net-uci "$net"
        engine=$COPROC_PID
        for limit in infinite 'movetime 3600000'; do
            rm -f heard
            send 'position startpos' "go $limit" joho 'register later' ucinewgame 'position startpos moves e2e4' isready
            await readyok
            run ! grep bestmove heard
            send 'joho stop'
            await '^bestmove [a-h][12]'
            send 'go depth 1'
            await '^bestmove [a-h][78]'
        done
        send 'go movetime 3600000' 'position startpos' 'go movetime 3600000' stop
        await '^bestmove [a-h][78]'
        await '^bestmove [a-h][12]'
        send 'go movetime 3600000' joho ucinewgame quit
        wait "$engine"
    done
}

@test "a script's searches run in turn to their limits, and a later one ends an infinite one" {
    run -0 answers_to 'go infinite;go nodes 30000;position startpos moves e2e4;go nodes 20000;bench 2;quit' "$TINY"
    [[ $output == *bestmove*' nodes 30000 '*'bestmove '[a-h][12]*' nodes 20000 '*'bestmove '[a-h][78]*' nodes' ]]
    run -1 --separate-stderr net-uci <<<$'go nodes 50000\nsetoption name EvalFile value missing.bin\ngo depth 1'
    [[ $output == *' nodes 50000 '*bestmove* && ${lines[-1]} == 'info string ERROR: missing.bin'* ]]
}

@test "a pondering search keeps its move, even a mate, and its clock starts at ponderhit" {
    for net in "$TINY" "$LEELA"; do
        rm -f heard
        coproc net-uci "$net"
        engine=$COPROC_PID
        send ponderhit 'position startpos' 'go ponder wtime 0 btime 0'
        await '^info depth 9 '
        send isready
        await readyok
        run ! grep bestmove heard
        send joho ucinewgame ponderhit
        await '^bestmove [a-h1-8]{4} ponder [a-h1-8]{4}$'

        for release in ponderhit stop; do
            rm heard
            send 'position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1' 'go ponder nodes 2000'
            await 'score mate 1'
            send isready
            await readyok
            run ! grep bestmove heard
            send "$release"
            await '^bestmove a1a8$'
        done
        send 'go ponder wtime 100' quit
        wait "$engine"
    done
}

@test "the expected reply is named only under the option Ponder" {
    mate='position fen r6k/6pp/7N/8/8/1Q6/8/6K1 w - - 0 1;go mate 2'
    [[ $(answers_to "$mate") == *'bestmove b3g8' ]]
    [[ $(answers_to "setoption name Ponder value true;$mate" "$LEELA") == *'bestmove b3g8 ponder a8g8' ]]
}

@test "searchmoves restricts the choice, and an illegal one is ignored" {
    for net in "$TINY" "$LEELA"; do
        run -0 answers_to 'position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1;go searchmoves a1a2 a1b2 nodes 500' "$net"
        [[ $output == *'ignoring a1b2'* && ${lines[-1]} == 'bestmove a1a2' ]]
    done
}

@test "soft nodes finish the iteration, however they are spelt" {
    answers_to 'go depth 9' "$TINY" | awk '/^info depth/ && $8 >= 3000 { print; exit }' >expected
    [[ -s expected ]]
    for search in 'go softnodes 3000' 'setoption name '{Soft,UseSoft}'Nodes value true;go nodes 3000'; do
        answers_to "$search" "$TINY" | grep '^info depth' | tail -n 1 | cmp - expected
    done
    [[ $(answers_to 'go softnodes 50' "$LEELA") == *' nodes 50 '* ]]
}

@test "a command is found after unknown words, and debug repeats what is received" {
    run -0 answers_to 'joho debug on;ucinewgame;debug off;position startpos;joho'
    [[ $output == *'received debug on'*'received ucinewgame'*"ignoring the unknown command 'joho'" ]]
    [[ $output != *position* ]]
}

@test "a move time and a clock end a search, and the end of input stops an infinite one" {
    for limits in 'movetime 30' 'wtime 300 btime 300 winc 10 binc 10' 'wtime 0' infinite; do
        echo "go $limits" | timeout 60 net-uci "$TINY" | grep -q '^bestmove [a-h]'
    done
}

@test "castling is written as the king taking its rook only under UCI_Chess960" {
    # Castling gives check and attacks the rook, which nothing else wins.
    fork='position fen 3k4/8/8/8/8/8/1r6/R3K3 w Q - 0 1;go depth 4'
    [[ $(answers_to "$fork") == *'bestmove e1c1' ]]
    [[ $(answers_to "setoption name UCI_Chess960 value true;$fork") == *'bestmove e1a1' ]]
}

@test "a net that fails to load ends the engine before it plays" {
    head -c 1000 "$TINY" >cut.bin
    cp "$TINY.shape" cut.bin.shape
    run -1 --separate-stderr net-uci <<<$'setoption name EvalFile value cut.bin\nisready\ngo depth 1'
    [[ $output == 'info string ERROR: cut.bin: has 1,000 bytes'* && ${#lines[@]} == 1 ]]
    run -1 --separate-stderr net-uci missing.nnue </dev/null
    [[ $output == 'info string ERROR: missing.nnue: '* ]]
}

@test "a bad command is reported, and no move comes from the wrong position" {
    run -0 answers_to 'setoption name Hsah value 1;setoption name Hash value 0;position startpos moves e2e5;go depth 1'
    [[ $output == *"ERROR: there is no option 'Hsah'"*'ERROR: Hash must be'*"ERROR: 'e2e5' is not a legal"* ]]
    [[ ${lines[-1]} == 'bestmove 0000' ]]
}

# These counts change with any change to the search's behaviour. Update them when that is meant.
@test "the bench signatures are unchanged" {
    [[ $(answers_to 'bench 5') == *$'\n43713 nodes' ]]
    [[ $(answers_to 'bench 5' "$TINY") == *$'\n67258 nodes' ]]
}
