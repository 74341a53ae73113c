#!/usr/bin/env bats
# train-step --total-time.
# shellcheck disable=SC2154  # The variables are those of training.bash.

load common
load training
load ranks

@test "the schedule follows the time over all invocations, and the run ends with it" {
    pipeline --run a --total-time 1h --schedule linear --lr 1e-3 --log-every 1 --validation-size 0 --more-steps 5 \
        --json >summary
    [[ "$(field a state) $(field a total_seconds) $(field a total_samples)" == "stopped 3600"*" null" ]]
    total=$(jq -n "$(jq .seconds summary) + 0.3")
    pipeline --run a --total-time "$total" --json >summary
    [[ "$(jq -r .stopped_by summary) $(field a state)" == "total finished" ]]
    holds "$(field a progress) == 1"
    jq -se --argjson total "$total" '.[4:] | .[-1].seconds >= $total - 1e-3 and .[-2].seconds <= $total + 1e-3 and
        ([.[:-1], .[1:]] | transpose | all(.[1].lr / 1e-3 - (1 - .[0].seconds / $total) | fabs < 0.01))' a/metrics.jsonl
    run -0 "${TRAIN[@]}" --run a </dev/null
    [[ $output == *"nothing to do"* ]]
    rm a/outcome
    [[ $(field a state) == finished ]]
}

@test "each kind of total replaces the others, whether the run or a recipe has them" {
    totals() { grep -E '^(# )?(steps|epochs|total-time) =' "$1/settings"; }
    for old in 'steps = 99' 'epochs = 1' 'total-time = 1h'; do
        echo "$old" >recipe
        for new in 'steps = 50' 'epochs = 2' 'total-time = 2h'; do
            rm -rf a
            "${TRAIN[@]}" --run a --config recipe "--${new/ = /=}" --more-steps 0 </dev/null
            [[ $(totals a) == "$new" ]]
        done
    done
    pipeline --run a --steps 2
    [[ $(totals a) == 'steps = 2' ]]
    pipeline --run a --total-time 1h --more-steps 1
    [[ $(totals a) == 'total-time = 1h' ]]
    "${STREAM[@]}" "$GAMES" --batches 2 --seed 2 -o short.stream
    fails_with 1 'short of the total time' "${TRAIN[@]}" --run a short.stream
}

@test "ranks end together on time, with the same weights" {
    train_ranks 2 --run run --total-time 0.2 --schedule cosine --validation-size 0
    grep -q 'the 2 ranks had identical weights at every save' rank0.log
    [[ $(field run state) == finished ]]
}
