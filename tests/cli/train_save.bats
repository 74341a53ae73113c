#!/usr/bin/env bats
# The checkpoints of a large net, which train-step writes while it goes on training.
# shellcheck disable=SC2030,SC2031,SC2154  # The variables are those of training.bash, and each test has its own copy.

load common
load training

# With the optimiser's state it takes 96 MB.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    NET=sf15.1:hidden=256
    STREAM+=(--net "$NET" --quiet)
    TRAIN+=(--net "$NET" --steps 40 --validation-size 64)
}

@test "a run that resumes from a checkpoint written meanwhile ends as one that never stopped" {
    pipeline --run whole --save-every 13 --validate-every 5 --keep-checkpoints 0 2>log
    [[ $(saved_steps whole) == '13 26 39 40' && $(grep -c 'saved$' log) == 4 ]]
    cp -r whole cut
    rm cut/checkpoints/step-0000000{26,39,40}.safetensors
    pipeline --run cut --save-every 0 --quiet
    ckpt-export whole --last -o whole.nnue --quiet
    ckpt-export cut --last -o cut.nnue --quiet
    cmp whole.nnue cut.nnue
}

@test "a save that fails meanwhile ends the run with its cause, and is not called saved" {
    limited() (
        trap '' XFSZ
        ulimit -f 50000
        pipeline --run run --steps 1G --save-every 3
    )
    run -1 limited
    [[ $output == *'File too large'* && $output != *', saved'* ]]
    [[ -z $(ls -A run/checkpoints) ]]
}

@test "a stop signal waits for the save that is under way, and then saves the later steps" {
    start_endless run --save-every 2 --validation-size 64 --log-every 1
    eventually has_reached run 3
    kill -TERM "$trainer"
    wait "$trainer" || (($? == 143))
    [[ " $(saved_steps run)" == *" $(metric run step | tail -n 1)" ]]
    ckpt-export run --last -o net.nnue --quiet
}
