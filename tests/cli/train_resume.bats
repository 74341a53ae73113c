#!/usr/bin/env bats
# Stopping a run and continuing it.
# shellcheck disable=SC2030,SC2031  # Each test has its own list of started processes.

load common
load training

# survives_kills OPTIMISER RELAY: 200 steps in one go equal the same command killed three times.
survives_kills() {
    local relay=$2 step status
    local producer=("${STREAM[@]}" --random-fen-skipping 3 "$GAMES")
    # Validating after each step makes the run slow enough to be caught in the middle.
    local trainer=("${TRAIN[@]}" --optimizer "$1" --steps 200 --save-every 7 --schedule cosine --warmup-steps 30
        --start-lambda 1 --end-lambda 0.5 --validate "$GAMES" --validation-size 12k --validate-every 1)
    start() {
        if [[ $relay == cat ]]; then
            "${producer[@]}" 3>&- | cat 3>&- | "${trainer[@]}" --run "$1" 2>>"$1.log" 3>&- &
        else
            "${producer[@]}" 3>&- | "${trainer[@]}" --run "$1" 2>>"$1.log" 3>&- &
        fi
        started=($!)
    }
    start unbroken
    wait $!
    for step in 10 38 66; do
        start killed
        eventually has_reached killed "$step"
        kill -KILL $!
        status=0
        wait $! || status=$?
        ((status == 137))
    done
    start killed
    wait $!

    (($(grep -c 'resuming at step' killed.log) == 3))
    if [[ $relay == cat ]]; then grep 'discarding' killed.log; else grep 'shared-memory ring' killed.log; fi
    same_export unbroken killed
    [[ $(metric killed step) == "$(seq 0 200)" ]]
    [[ $(metric killed validation_loss) == "$(metric unbroken validation_loss)" ]]
}

@test "Ranger killed three times exports the bytes of an unbroken run" {
    survives_kills ranger none
}

@test "AdamW killed three times exports the bytes of an unbroken run" {
    survives_kills adamw none
}

@test "so does Ranger through cat" {
    survives_kills ranger cat
}

@test "so does AdamW through cat" {
    survives_kills adamw cat
}

# has_saved RUN STEP: that or a later one. A large net trains on meanwhile, so its metrics do not tell.
has_saved() {
    local steps
    steps=$(saved_steps "$1")
    [[ $steps =~ ([0-9]+)$ ]] && ((BASH_REMATCH[1] >= $2))
}

# A net with king buckets puts off the steps of unused rows, and each save works those off at another moment.
@test "so does a Stockfish net, whenever it was saved" {
    local step
    start() {
        batch-stream --net sf12 --batch-size 256 --threads 1 --shuffle-memory 4M "$GAMES" 3>&- |
            train-step --net sf12 --threads 2 --steps 200 --log-every 1 --keep-checkpoints 1 --run "$@" 2>>"$1.log" 3>&- &
        started=($!)
    }
    start unbroken
    wait $!
    for step in 29 58 87; do
        start killed --save-every 29
        eventually has_saved killed "$step"
        eventually has_reached killed $((step + 1))
        kill -KILL $!
        wait $! || true
    done
    start killed
    wait $!

    (($(grep -c 'resuming at step' killed.log) == 3))
    ckpt-export unbroken -o unbroken.nnue --quiet
    ckpt-export killed -o killed.nnue --quiet
    cmp unbroken.nnue killed.nnue
}

@test "a changed --lr takes effect and is logged" {
    pipeline --run a --steps 10
    cp -r a b
    pipeline --run a --steps 20
    run -0 pipeline --run b --steps 20 --lr 5e-3
    [[ $output == *"changed --lr: 1e-3 -> 5e-3"* && $output != *"starts anew"* ]]
    [[ $(metric b lr | tail -n 1) == 0.005 ]]
    run ! same_export a b
    [[ $output == *differ* ]]
}

@test "changed data starts anew, is logged, and keeps all else" {
    chunk-convert "$GAMES" -o most.binpack --validation-output other.binpack --validation-share 0.3
    # With a rate of 0 the loss depends on the batches alone.
    pipeline --run a --steps 10 --lr 0
    "${STREAM[@]}" other.binpack | "${TRAIN[@]}" --run a --steps 20 --lr 0 2>log
    grep 'starts anew' log
    "${STREAM[@]}" other.binpack | "${TRAIN[@]}" --run fresh --steps 10 --lr 0
    [[ $(saved_steps a) == "10 20" && $(metric a loss | tail -n 1) == "$(metric fresh loss | tail -n 1)" ]]
}

@test "a finished run is a no-op for the whole pipeline, and goes on without --net" {
    pipeline --run "a run" --steps 10 --lr 2e-3
    cp -r "a run" before
    run -0 pipeline --run "a run" --steps 10 --lr 2e-3 --json
    [[ $output == *'"steps_taken":0,"stopped_by":"total"'* ]]
    diff -r before "a run"
    "${STREAM[@]}" "$GAMES" | train-step --run "a run" --steps 20
    pipeline --run whole --steps 20 --lr 2e-3
    same_export "a run" whole
}

@test "SIGTERM saves, exits 143 and loses no step" {
    "${STREAM[@]}" "$GAMES" 3>&- | "${TRAIN[@]}" --run a --data-size 1e12 --log-every 10 3>&- &
    started=($!)
    eventually has_reached a 10
    kill -TERM $!
    wait $! || status=$?
    ((status == 143))
    step=$(saved_steps a)
    [[ $(metric a step | tail -n 1) == "$step" ]]
    pipeline --run a --more-steps 5
    pipeline --run whole --data-size 1e12 --steps $((step + 5))
    same_export a whole
}

@test "Ctrl-C, which also kills the producer, is a signal and not a broken stream" {
    mkfifo pipe
    "${TRAIN[@]}" --run a --steps 1G --log-every 10 <pipe 2>log 3>&- &
    started=($!)
    env --default-signal=INT "${STREAM[@]}" "$GAMES" >pipe 3>&- &
    started+=($!)
    eventually has_reached a 10
    kill -INT "${started[1]}" "${started[0]}"
    wait "${started[0]}" || status=$?
    ((status == 130))
    [[ $(metric a step | tail -n 1) == "$(saved_steps a)" ]]
    run ! grep error log
}

@test "a damaged newest checkpoint gives way to the one before" {
    pipeline --run a --steps 20 --save-every 10
    cp -r a whole
    printf 'damage' | dd of=a/checkpoints/step-000000020.safetensors bs=1 seek=50000 conv=notrunc
    run -0 pipeline --run a --steps 20 --save-every 10
    [[ $output == *"warning: "*"checksum is wrong"*"resuming at step 10"* ]]
    same_export a whole
}

@test "a run of format 1 resumes" {
    cp -r "$OWN_DATA/run-v1" a
    chmod -R u+w a
    "${STREAM[@]}" "$GAMES" | train-step --run a --steps 12 2>log
    grep 'resuming at step 8' log
    [[ $(saved_steps a) == "8 12" && $(metric a step | paste -s -d ' ') == "4 8 12" ]]
    [[ $(metric a lr | tail -n 1) == 0.002 ]]
}

@test "a run of format 1 between two of RangerLite's lookaheads goes on to the loss that version 0.1.0 reaches" {
    cp -r "$OWN_DATA/rangerlite-v1" a
    chmod -R u+w a
    "${STREAM[@]}" "$GAMES" | train-step --run a
    holds "($(metric a loss | tail -n 1) - 0.154969377) ^ 2 < 1e-14"
}

@test "a run of format 1 in float16 goes on with its loss scale and its mean" {
    cp -r "$OWN_DATA/float16-v1" a
    chmod -R u+w a
    batch-stream --net leela --batch-size 4 --skip-factor 1 --shuffle-buffer-size 64 "$OWN_DATA/leela/games-v1.chunkpack" |
        train-step --run a --steps 10
    # Two more steps without an overflow, where a new scale would be at 65,536 or would have just been halved.
    holds "$(python3 "$BATS_TEST_DIRNAME/checkpoint_distance.py" optimizer.loss_scale a/checkpoints/*) == 2"
    grep -qa '"averaged":"5"' a/checkpoints/step-000000010.safetensors
}

@test "a mark of divergence in format 1 holds a run back, and one in another format is named" {
    cp -r "$OWN_DATA/run-v1" a
    chmod -R u+w a
    cat "$OWN_DATA/diverged-v1" >a/diverged
    fails_with 1 'diverged with these settings: the loss of step 9' train-step --run a </dev/null
    sed -i 's/"format_version":1/"format_version":2/' a/diverged
    fails_with 1 'diverged: has format 2' train-step --run a </dev/null
}

@test "a killed reference back end leaves nothing in /dev/shm" {
    "${STREAM[@]}" "$GAMES" 3>&- | "${TRAIN[@]}" --run a --backend reference --log-every 1 3>&- &
    started=($!)
    eventually has_reached a 2
    kill -KILL $!
    wait $! || true
    [[ -z $(find /dev/shm -name "*_$!_*") ]]
}
