#!/usr/bin/env bats
# Training and playing a Leela transformer, and the helper program that evaluates it.

load common

NET=leela:body=attention,layers=1,width=32,position-code=1,policy-heads=vanilla/optimistic/soft,value-heads=winner/q/st
GAMES=$OWN_DATA/leela/games-v1.chunkpack

# train RUN FLAG...
train() (
    set -o pipefail
    batch-stream --quiet --net $NET --batch-size 16 --skip-factor 1 --threads 1 --validation-share 0 "$GAMES" |
        train-step --quiet --net $NET --threads 1 --validate "$GAMES" --validation-size 32 --warmup-steps 0 --run "$@"
)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    train run --steps 30
    ckpt-export --quiet run -o net.pb.gz
}

TRAINED=$BATS_FILE_TMPDIR/net.pb.gz

# An orphan may stay a zombie for a while.
has_ended() {
    [[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

@test "every head of a transformer learns, and the net plays a legal move" {
    jq -es 'map(select(.validation_loss)) | first as $before | last as $after
        | [$before | keys[] | select(test("^validation_.*(policy|value|categorical|error)_loss$"))]
        | length == 10 and all(.[]; test("optimistic") or $after[.] < $before[.])' "$BATS_FILE_TMPDIR/run/metrics.jsonl"
    [[ $(net-eval --shape "$TRAINED") == "$NET" ]]
    printf 'position fen k7/8/2K5/8/8/8/8/1R6 b - - 0 1\ngo nodes 20\n' | net-uci "$TRAINED" | grep -x 'bestmove a8a7'
}

@test "mixed precision trains a transformer to about the same loss" {
    train mixed --steps 3 --mixed-precision --recompute
    train plain --steps 3
    jq -en --slurpfile mixed mixed/metrics.jsonl --slurpfile plain plain/metrics.jsonl \
        '$mixed[-1].validation_loss / $plain[-1].validation_loss | . != 1 and (. - 1 | fabs) < 0.01'
}

@test "a head or a device that is not there, or cannot be trained, is refused by name" {
    fails_with 2 "only the value heads winner, q, st, not 'loser'" net-eval --value-head loser "$TRAINED" <<<startpos
    fails_with 2 'there is no device cuda:99' net-eval --device cuda:99 "$TRAINED" <<<startpos
    fails_with 2 'add value-heads=winner/st' train-step --net "${NET%,*}" --run a --steps 0
    fails_with 2 'leave out --backend' train-step --net $NET --backend tuned --run a --steps 0
}

@test "a helper that is missing or killed is an error, and none outlives its tool" {
    ln "$(readlink -f "$BUILD/bin/net-eval")" alone || cp "$BUILD/bin/net-eval" alone
    fails_with 2 'leela-infer, which cannot be started' ./alone "$TRAINED" <<<startpos

    local victim tool helper
    for victim in helper tool; do
        mkfifo "$victim"
        net-eval "$TRAINED" <"$victim" >"$victim.answers" 2>"$victim.errors" 3>&- &
        tool=$!
        exec 4>"$victim"
        echo startpos >&4
        eventually test -s "$victim.answers"
        helper=$(pgrep -P $tool leela-infer)
        kill -KILL "${!victim}"
        [[ $victim == tool ]] || echo startpos >&4
        exec 4>&-
        wait $tool || echo $? >"$victim.status"
        eventually has_ended "$helper"
    done
    [[ $(<helper.status) == 1 && $(<helper.errors) == *'leela-infer has ended: it was killed'* ]]
}
