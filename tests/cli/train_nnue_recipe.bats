#!/usr/bin/env bats
# Today's NNUE recipes: threats, RangerLite, rounding and the WDL weight.
# shellcheck disable=SC2030,SC2031,SC2034  # A test may set its own STREAM and TRAIN, which training.bash reads.

load common
load training

@test "Stockfish's newest net learns, and stopped between two lookaheads ends as an unbroken run does" {
    STREAM=(batch-stream --net sf-dev-2026-08:hidden=32 --batch-size 256 --threads 1 --shuffle-memory 4M --no-filters)
    TRAIN=(train-step --net sf-dev-2026-08:hidden=32 --threads 2 --steps 20 --accumulate 2 --optimizer rangerlite
        --clip-norm 2 --use-fake-weight-quantization true --use-fake-act-quantization true
        --jitter-lambda-sample 0.1 --lambda 0.8 --validate "$GAMES" --validation-size 2k --quiet)
    pipeline --run unbroken
    pipeline --run stopped --more-steps 7
    pipeline --run stopped
    ckpt-export unbroken -o one.nnue --quiet
    ckpt-export stopped -o other.nnue --quiet
    cmp one.nnue other.nnue
    holds "$(metric unbroken validation_loss | tail -n 1) < $(metric unbroken validation_loss | head -n 1)"
}

@test "a WDL weight trains as one minus that lambda, also where it replaces a run's own" {
    pipeline --run lambda --steps 10 --lambda 0.5 --more-steps 5
    pipeline --run lambda --steps 10 --lambda 0.875
    pipeline --run wdl --steps 10 --lambda 0.5 --more-steps 5
    "${STREAM[@]}" "$GAMES" | train-step --run wdl --wdl 0.125
    same_export lambda wdl
    [[ $(metric lambda loss) == "$(metric wdl loss)" ]]
}

@test "RangerLite warns while an export would still hold its starting weights" {
    pipeline --run start --optimizer rangerlite --steps 0
    run -0 pipeline --run run --optimizer rangerlite --steps 4
    [[ $output == *'warning: an export would hold the weights that rangerlite started from: it has taken 4 of the 5'* ]]
    same_export start run
    run -0 pipeline --run group --optimizer-group 'layer*:optimizer=rangerlite' --steps 4
    [[ $output == *'it has taken 4 of the 5'* ]]
    run -0 pipeline --run run --optimizer rangerlite --steps 5
    [[ $output != *warning* ]]
    ckpt-export run -o other.bin
    run -1 cmp one.bin other.bin
}

@test "groups of tensors keep their own optimisers through a stop, and a frozen one stays as it began" {
    groups=(--optimizer-group 'transformer.*: lr-scale=0' --optimizer-group 'layer0.bias:optimizer=sgd, beta1=0.5')
    pipeline --run start --steps 0
    pipeline --run unbroken --steps 10 "${groups[@]}"
    pipeline --run stopped --steps 10 --more-steps 4 "${groups[@]}"
    pipeline --run stopped
    same_export unbroken stopped
    distance() { python3 "$BATS_TEST_DIRNAME/checkpoint_distance.py" "$1" start/checkpoints/* unbroken/checkpoints/*10.*; }
    holds "$(distance transformer.weight) == 0 && $(distance layer0.weight) > 0"
    run -1 grep -qa optimizer.second_moment.layer0.bias unbroken/checkpoints/*10.*

    run -0 pipeline --run stopped --steps 12 --optimizer-group 'layer0.bias:optimizer=sgd'
    [[ $output != *restarts* ]]
    run -0 pipeline --run stopped --steps 14 --forget optimizer-group
    [[ $output == *'the optimiser has changed, so its state restarts'* ]]
    fails_with 2 "'l1*' matches no tensor of $NET" "${TRAIN[@]}" --run wrong --optimizer-group 'l1*:lr-scale=2' </dev/null
}
