#!/usr/bin/env bats
# Data-parallel train-step: what the ranks compute, and how they stop and resume.
# shellcheck disable=SC2030,SC2031,SC2154  # The variables are those of ranks.bash, and each test has its own copy.

load common
load training
load ranks

TRAINED='(?!optimizer|.*running_).*'

# Three steps of two ranks against one process, which is fed each shard's next batch in turn.
agrees_with_one_process() {
    local step shard
    rm -rf two one start
    # Streams that end early carry fewer samples to validate on, so both runs take the first few.
    train_ranks 2 --run two --steps 3 --log-every 1 --save-every 1 --validation-size 64 "$@"
    grep -q 'the 2 ranks had identical weights at every save' rank0.log

    "${TRAIN[@]}" --run start --steps 0 "$@" </dev/null
    "${TRAIN[@]}" --run one --steps 3 --log-every 1 --listen --accumulate 2 --batch-size "$batch" \
        --validation-size 64 --validate-every 1 "$@" 3>&- &
    started+=($!)
    for step in 1 2 3; do
        for shard in 0/2 1/2; do
            "${STREAM[@]}" "$GAMES" --to one --shard $shard --batches $step --quiet
        done
    done
    wait $!

    holds "$(distance "$TRAINED" two one) < ${tolerance:-1e-4} * $(distance "$TRAINED" start one)"
    jq -se --argjson most "${loss_tolerance:-1e-5}" --slurpfile one one/metrics.jsonl '[., $one] | transpose | map(select(.[0].step > 0)) | length == 3 and all(. as [$two, $one] |
        all($one | keys[] | select(test("loss|accuracy|^samples$")); $two[.] - $one[.] | fabs < $most))' two/metrics.jsonl
}

has_saved_twice() {
    [[ $(saved_steps run) == *' '* ]]
}

is_at_step() {
    [[ $(field run step) == "$1" ]]
}

@test "two ranks of an NNUE agree with one process that accumulates their batches" {
    # So few samples leave most rows to one rank, or to neither.
    batch=16
    net=$NET,pawn-pairs=1,output-buckets=2
    STREAM+=(--net "$net" --batch-size "$batch")
    TRAIN+=(--net "$net")
    agrees_with_one_process --optimizer sgd --lr 0.1 --accumulator float32
    agrees_with_one_process --optimizer rangerlite --lookahead-steps 2 --clip-norm 0.01 --accumulator float32
    # By default the gradients travel in bfloat16, whose rounding is up to 2^-8 of a term and of the sum.
    tolerance=8e-3 loss_tolerance=1e-3 agrees_with_one_process --optimizer sgd --lr 0.1
    agrees_with_one_process --optimizer sgd --lr 0.1 --backend reference
}

@test "two ranks of a Leela net agree with one process that accumulates their batches" {
    use_leela
    agrees_with_one_process --optimizer sgd --lr 0.01 --clip-norm 0
    agrees_with_one_process --optimizer sgd --lr 0.01 --backend reference
}

@test "so do two ranks of a Leela transformer" {
    use_leela
    TRAIN=(train-step --net 'leela:body=attention,layers=1,width=32,position-code=1' --threads 1)
    agrees_with_one_process --optimizer sgd --lr 0.01 --clip-norm 0 --warmup-steps 0
}

@test "batch norm's statistics are those of rank 0's batches" {
    use_leela
    train_ranks 2 --run two --steps 1
    for shard in 0 1; do
        "${STREAM[@]}" "$GAMES" --shard $shard/2 | "${TRAIN[@]}" --run shard$shard --steps 1
    done
    holds "$(distance '.*running_.*' two shard0) == 0 && $(distance '.*running_.*' two shard1) > 0"
}

@test "a killed rank ends the others, and the same command ends with the bits of an unbroken run" {
    flags=(--run run --steps 1G --save-every 20 --log-every 10 --accumulate 2 --optimizer ranger --average-every 7)
    for victim in 2 0; do
        start_ranks 3 "${flags[@]}"
        eventually has_reached run $(($(metric run step 2>/dev/null | tail -n 1) + 30))
        kill -KILL "${ranks[victim]}"
        unset "ranks[victim]"
        ranks_end 1 "rank $victim has died"
    done
    train_ranks 3 "${flags[@]}" --more-steps 5
    grep -q 'resuming at step' rank0.log
    step=$(field run step)
    [[ $(train-ctl run cursor) =~ ^([0-9a-f]{16}:$((2 * step)):[0-9:]+,?){3}$ ]]

    train_ranks 3 "${flags[@]}" --run unbroken --more-steps "$step"
    holds "$(distance '.*' run unbroken) == 0"
    [[ $(metric run loss | tail -n 1) == $(metric unbroken loss | tail -n 1) ]]
}

@test "a rank that falls silent ends the others, but one that is only busy does not" {
    mkfifo held-out
    start_ranks 2 --run run --steps 1G --log-every 1 --rank-timeout 2 --join-timeout 4 --validate held-out
    eventually grep -q 'rank 0 of 2' rank0.log
    sleep 4.5
    "${STREAM[@]}" "$GAMES" --batches 1 >held-out
    eventually has_reached run 1
    kill -STOP "${ranks[1]}"
    rank_ends 0 1 'rank 1 has been silent for 2'
    kill -CONT "${ranks[1]}"
    rank_ends 1 1 'rank 1 has been silent for 2'
}

@test "train-ctl steers all the ranks" {
    start_ranks 2 --run run --steps 1G --log-every 1
    eventually has_reached run 1
    train-ctl run pause
    step=$(field run step)
    train-ctl run set lr 0
    [[ $(saved_steps run) == "$step" ]]
    cp -r run paused
    train-ctl run resume
    eventually has_reached run $((step + 5))
    train-ctl run stop
    ranks_end 0
    grep -q 'identical weights' rank0.log
    holds "$(distance "$TRAINED" run paused) == 0 && $(field run step) > $step"
}

@test "a signal to any rank saves and stops all, and --max-time and timed saves follow rank 0's clock" {
    start_ranks 2 --run run --steps 1G --log-every 1 --save-every 0.1s --keep-checkpoints 0
    eventually has_saved_twice
    kill -TERM "${ranks[1]}"
    ranks_end 143
    [[ $(saved_steps run) == *" $(metric run step | tail -n 1)" ]]

    start_rank 0 2 --run run --steps 1G --max-time 0.5 --json
    start_rank 1 2 --run run --steps 1G --max-time 1h --json
    ranks_end 0
    [[ $(jq -r .stopped_by rank0.out) == max-time && ! -s rank1.out ]]
}

@test "a rank that is starved makes all wait, and they can still be stopped" {
    "${STREAM[@]}" "$GAMES" --shard 1/2 --batches 4 -o stream
    mkfifo slow
    exec 4<>slow
    start_rank 0 2 --run run --steps 9
    start_rank 1 2 --run run --steps 9 slow
    head -c -1000 stream >&4
    eventually is_in_state run waiting
    eventually is_at_step 3
    train-ctl run stop
    ranks_end 0
    [[ $(saved_steps run) == 3 ]]
}

@test "one rank's stream that ends or breaks ends the run there, saved" {
    "${STREAM[@]}" "$GAMES" --shard 1/2 --batches 4 -o stream
    head -c -1000 stream >broken
    with_stream() {
        start_rank 0 2 "${@:2}"
        start_rank 1 2 "${@:2}" "$1"
    }
    with_stream broken --run run
    ranks_end 1 'rank 1: broken: '
    [[ $(saved_steps run) == 3 ]]
    with_stream stream --run run --steps 9
    ranks_end 1 'rank 1: the stream ended short of the total of 9 steps; the run is saved at step 4'
    with_stream stream --run open-ended
    ranks_end 0
    holds "$(distance '.*' run open-ended) == 0"
}

@test "a run that diverges ends every rank" {
    start_ranks 2 --run run --steps 1000 --optimizer adamw --lr 1e38 --weight-decay 1e30 --save-every 2
    ranks_end 1 diverged
    [[ -e run/diverged ]]
}

@test "a run goes on with another number of ranks, and says so" {
    pipeline --run run --steps 9 --more-steps 2
    train_ranks 2 --run run --steps 9 --more-steps 2
    grep -q 'the number of ranks has changed: 1 -> 2' rank0.log
    run -0 pipeline --run run --steps 9
    [[ $output == *'the number of ranks has changed: 2 -> 1'* && $(field run samples) == $((11 * 256)) ]]
    train_ranks 2 --run run --steps 9
    grep -q 'nothing to do' rank0.log
}
