#!/usr/bin/env bats
# Asking and steering a trainer.
# shellcheck disable=SC2030,SC2031,SC2154  # Each test has its own started processes; start_endless sets trainer.

load common
load training

@test "a run that is paused, saved, resumed and stopped ends with the weights of an undisturbed one" {
    local folder step
    folder="my runs/$(printf 'long%.0s' {1..40})"
    start_endless "$folder"
    [[ $(stat -c %a "$folder/control.sock") == 600 ]]
    [[ $(field "$folder" process) == "$trainer" ]]
    train-ctl "$folder" status | grep '^training, step .* samples/s .* left, not saved$'

    train-ctl "$folder" pause
    step=$(field "$folder" step)
    train-ctl "$folder" save
    [[ $(saved_steps "$folder") == "$step" && $(field "$folder" step) == "$step" ]]
    is_in_state "$folder" paused
    train-ctl "$folder" resume
    eventually has_reached "$folder" $((step + 1))
    train-ctl "$folder" stop
    wait "$trainer"

    is_in_state "$folder" stopped
    pipeline --run undisturbed --steps 1G --more-steps "$(field "$folder" step)" --threads 1
    same_export "$folder" undisturbed
}

@test "set lr outlasts SIGKILL, and equals a run resumed with that --lr" {
    local step
    start_endless a --schedule constant --lr 0.5e-3
    step=$(train-ctl a set lr 1e-3 --json | jq .saved_step)
    kill -KILL "$trainer"
    run -4 train-ctl a wait
    [[ $output == *"died"*"killed, step"* ]]
    pipeline --run a --schedule constant --lr 0.5e-3 --steps $((step + 50)) --threads 1
    [[ $(metric a lr | tail -n 1) == 0.001 ]]

    pipeline --run b --schedule constant --lr 0.5e-3 --steps "$step" --threads 1
    pipeline --run b --schedule constant --lr 1e-3 --steps $((step + 50)) --threads 1
    same_export a b
}

@test "a starved trainer answers, before its first batch and after its last" {
    "${TRAIN[@]}" --run a --listen --batch-size 256 3>&- &
    started=($!)
    train-ctl a status --patience 1m
    fails_with 1 "nothing to save" train-ctl a save
    train-ctl a set lr 0.25e-3
    batch-stream --to a --batches 5 --shuffle-memory 4M "$GAMES"
    has_had_all() { [[ $(field a step) == 5 ]]; }
    eventually has_had_all
    eventually is_in_state a waiting
    [[ $(field a slow_stage) == stream && $(field a lr) == 0.00025 ]]
    train-ctl a save
    [[ $(saved_steps a) == "1 5" ]]
    train-ctl a stop
    wait $!
    [[ ! -e a/control.sock ]]
}

@test "wait blocks until the trainer ends, and a signal reaches a paused trainer" {
    local status=0
    start_endless a
    train-ctl a pause
    train-ctl a wait --json >ending 3>&- &
    started+=($!)
    is_in_state a paused
    [[ ! -s ending ]]
    kill -TERM "$trainer"
    wait $! || status=$?
    ((status == 3))
    jq -e '.state == "stopped" and .detail == "ended by signal" and .saved_step == .step' ending
}

@test "wait tells how a run ended after the event too" {
    pipeline --run a --steps 20 --more-steps 10
    run -3 train-ctl a wait
    pipeline --run a --steps 20
    train-ctl a wait
    train-ctl a stop
    fails_with 1 "no trainer is running" train-ctl a pause

    "${STREAM[@]}" --batches 5 "$GAMES" >short
    run -1 "${TRAIN[@]}" --run b --steps 20 short
    fails_with 1 "ended short of the total" train-ctl b wait
}

@test "a suspended trainer is reported, not waited for" {
    start_endless a
    kill -STOP "$trainer"
    fails_with 1 "does not answer" train-ctl a save
}

@test "cursor lets a producer behind a relay skip what the run has had" {
    relayed() {
        "${STREAM[@]}" --start "$(train-ctl a cursor)" "$GAMES" | cat | "${TRAIN[@]}" --run a --steps 30 "$@" 2>>log
    }
    [[ $(train-ctl a cursor --json) == '{"cursors":[]}' ]]
    relayed --more-steps 12
    [[ $(train-ctl a cursor) == *:12:*:* ]]
    [[ $(train-ctl a cursor --json | jq -r '.cursors[0]') == "$(train-ctl a cursor)" ]]
    relayed
    run ! grep discarding log
    pipeline --run b --steps 30
    same_export a b
}

@test "status reads a run that no trainer has left an outcome in" {
    train-ctl "$OWN_DATA/run-v1" status --json | jq -e '.state == "finished" and .step == 8 and .progress == 1'
}

@test "each invocation adds a file of TensorBoard events" {
    pipeline --run a --steps 20 --more-steps 10
    pipeline --run a --steps 20
    [[ $(grep -l 'brain.Event:2' a/*tfevents* | xargs grep -l samples_per_second | wc -l) == 2 ]]
}

@test "mistakes are named" {
    fails_with 2 "name a run and a command" train-ctl a
    fails_with 2 "did you mean status" train-ctl a stauts
    fails_with 2 "set lr X" train-ctl a set gamma 0.5
    fails_with 2 "'fast' is not a number" train-ctl a set lr fast
    fails_with 2 "unexpected 'now'" train-ctl a stop now
    fails_with 1 "no run here" train-ctl a status
    [[ ! -e a ]]
}
