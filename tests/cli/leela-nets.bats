#!/usr/bin/env bats
# Leela nets in ckpt-export, net-eval and net-uci, and in lc0 if PLYLINE_LC0 names it.

load common

TINY=$OWN_DATA/nets/leela.pb.gz
ANSWERS=$OWN_DATA/nets/leela-lc0.jsonl

same_as_lc0() {
    python3 "$ROOT/tests/cli/same_as_lc0.py" "$@"
}

# best_move POSITION LIMIT FLAG...
best_move() {
    printf 'position %s\ngo %s\n' "$1" "$2" | net-uci "${@:3}" "$TINY" | sed -n 's/^bestmove //p'
}

@test "a net gives lc0's stored answers, also after a trip through a checkpoint" {
    same_as_lc0 --answers "$ANSWERS" "$TINY"
    ckpt-export "$TINY" -o tiny.safetensors
    ckpt-export tiny.safetensors -o again.pb.gz
    same_as_lc0 --answers "$ANSWERS" again.pb.gz
}

@test "a line has the value, WDL, moves left, the policy and the position" {
    question='k7/8/2K5/8/8/8/8/7R w - - 12 40 moves h1h2'
    IFS=$'\t' read -r value wdl plies policy position < <(net-eval "$TINY" <<<"$question")
    [[ $position == "$question" && $policy == a8??:0.????\ a8??:0.???? ]]
    net-eval --json "$TINY" <<<"$question" | jq -e --argjson printed "[$value, ${wdl// /,}, $plies]" '
        [[.value, .wdl[], .moves_left], $printed] | transpose | all(.[0] - .[1] | fabs < 0.006)'
    [[ $(net-eval "$TINY" <<<'startpos moves f2f3 e7e5 g2g4 d8h4' | cut -f4) == - ]]
    fails_with 1 'line 1: ' net-eval "$TINY" <<<'startpos moves e2e5'
}

@test "an export is repeatable, keeps its description, and lists what net-eval then says" {
    ckpt-export "$TINY" -o a.pb.gz --description 'by me' --table table.tsv --json >report.json
    jq -e '.format == "lc0" and .positions == 120 and .error.logit.largest < 1e-3 and .warnings == []' report.json
    cut -f5 table.tsv | net-eval a.pb.gz | cmp - table.tsv
    ckpt-export "$TINY" -o - --description 'by me' | cmp - a.pb.gz
    ckpt-export a.pb.gz -o - | gzip -d | grep -a 'by me' >/dev/null
}

@test "a net is known unpacked too, and a bad one is named with the cause" {
    gzip -d <"$TINY" >unpacked
    net-eval unpacked <<<startpos | cmp - <(net-eval "$TINY" <<<startpos)
    head -c 9000 "$TINY" >cut.pb.gz
    fails_with 1 'cut.pb.gz: ' ckpt-export cut.pb.gz -o out.pb.gz
    head -c 9000 unpacked | gzip >short.pb.gz
    fails_with 1 'short.pb.gz: truncated' net-eval short.pb.gz
    echo '<html>Not found</html>' >page.pb.gz
    fails_with 1 'page.pb.gz: not an lc0 net' net-uci page.pb.gz
    fails_with 1 'holds the net leela:filters=8,' ckpt-export --net leela:filters=16 "$TINY" -o out.pb.gz
    fails_with 2 'is written as lc0' ckpt-export "$TINY" -o out.nnue
    [[ ! -e out.pb.gz && ! -e out.nnue ]]
}

@test "net-uci plays the policy's first choice, or searches and finds a mate" {
    first=$(net-eval --json "$TINY" <<<'startpos moves e2e4' | jq -r '.policy[0].move')
    [[ $(best_move 'startpos moves e2e4' 'nodes 1') == "$first" ]]
    [[ $(best_move 'startpos moves e2e4' 'movetime 600000' --policy-only) == "$first" ]]
    [[ $(best_move 'fen r5k1/8/8/8/8/8/5PPP/6K1 b - - 0 1' 'nodes 2000') == a8a1 ]]
}

@test "answers are the same in batches, line by line and on any threads, and precede a bad line" {
    ckpt-export "$TINY" -o a.pb.gz --table table.tsv
    cut -f5 table.tsv table.tsv table.tsv >fens
    net-eval --json --threads 1 a.pb.gz <fens >expected
    net-eval --json --threads 3 --device auto --policy-head vanilla --value-head winner a.pb.gz <fens | cmp - expected
    echo nonsense >>fens
    run -1 --separate-stderr net-eval --json a.pb.gz <fens
    [[ $output == "$(<expected)" && $stderr == *'line 361: '* ]]

    coproc net-eval a.pb.gz
    while IFS= read -r expected; do
        printf '%s\r\n\r\n# more\r\n' "${expected##*$'\t'}" >&"${COPROC[1]}"
        IFS= read -r -t 60 answer <&"${COPROC[0]}"
        [[ $answer == "$expected" ]]
    done < <(head -3 table.tsv)
    kill "$COPROC_PID"
}

@test "a head that the net lacks and an unknown device are refused" {
    fails_with 2 "only the policy head vanilla, not 'soft'" net-eval --policy-head soft "$TINY" <<<startpos
    fails_with 2 'auto, cpu or cuda:N' net-eval --device gpu "$TINY" <<<startpos
    run -1 net-uci "$TINY" <<<$'setoption name Device value gpu\nsetoption name ValueHead value st\nisready'
    [[ $output == *'ERROR: Device must be auto'*'ERROR: '*"only the value head winner, not 'st'"* ]]
}

@test "net-uci's search depends on MinibatchSize but not on Threads, and goes on from its last tree" {
    # searches OPTION VALUE
    searches() {
        printf '%s\n' "setoption name $1 value $2" 'go nodes 600' 'position startpos moves e2e4' 'go nodes 600' |
            net-uci "$TINY" | grep -v '^info string' | sed -E 's/ nps [0-9]+ time [0-9]+//'
    }
    searches Threads 1 >expected
    [[ $(grep -c ' nodes 600 ' expected) == 2 && $(grep -c ' nodes 1 ' expected) == 1 ]]
    searches Threads 3 | cmp - expected
    searches MinibatchSize 0 | cmp - expected
    [[ $(searches MinibatchSize 1) != "$(<expected)" ]]
}

@test "a real lc0 agrees with net-eval on an exported net, and plays a match with it" {
    need_lc0
    ckpt-export "$TINY" -o a.pb.gz
    same_as_lc0 --lc0 "$PLYLINE_LC0" a.pb.gz
    match-run -engine name=lc0 "cmd=$PLYLINE_LC0" option.WeightsFile=a.pb.gz \
        -engine name=ours cmd=net-uci option.EvalFile=a.pb.gz \
        -each nodes=1 -openings random=4 -maxmoves 20 -rounds 1 -pgnout file=games.pgn
    [[ $(grep -c '^\[Result ' games.pgn) == 2 ]]
    run -1 grep -iE 'illegal|disconnect|abandon' games.pgn
}
