#!/usr/bin/env bats
# What train-step learns, where its batches come from, and how it fails.
# shellcheck disable=SC2030,SC2031  # Each test has its own list of started processes.

load common
load training

# learns DATA: the loss on held-out games falls, follows the reference, and rises if their labels are inverted.
learns() {
    chunk-convert "$1" -o most.binpack --validation-output held.plain --validation-share 0.1
    awk '$1 == "score" && $2 != 32002 || $1 == "result" { $2 = 0 - $2 } 1' held.plain >inverted.plain
    chunk-convert held.plain -o held.bin
    chunk-convert inverted.plain -o inverted.bin
    # At the default rate, a change in its fifth digit moves the reference's own curve by up to 2%.
    local flags=(--steps 300 --lr 3e-4 --validate-every 50 --validation-size 10k --lambda 1) tuned reference inverted
    "${STREAM[@]}" most.binpack | "${TRAIN[@]}" "${flags[@]}" --run tuned --validate held.bin
    "${STREAM[@]}" most.binpack | "${TRAIN[@]}" "${flags[@]}" --run inverted --validate inverted.bin
    "${STREAM[@]}" most.binpack |
        "${TRAIN[@]}" "${flags[@]}" --run reference --validate held.bin --backend reference --threads 1
    mapfile -t tuned < <(metric tuned validation_loss)
    mapfile -t reference < <(metric reference validation_loss)
    mapfile -t inverted < <(metric inverted validation_loss)
    ((${#tuned[@]} == 7))
    holds "${tuned[6]} < 0.8 * ${tuned[0]}"
    holds "${inverted[6]} > 1.3 * ${inverted[0]}"
    for point in "${!tuned[@]}"; do
        holds "${tuned[point]} > 0.99 * ${reference[point]} && ${tuned[point]} < 1.01 * ${reference[point]}"
    done
}

@test "validation loss on the project's games falls as the reference's does, and rises with inverted labels" {
    learns "$GAMES"
}

@test "so it does on real Stockfish data" {
    need_outside_data
    learns "$PLYLINE_TEST_DATA/nnue/small.binpack"
}

@test "a saved stream trains as the pipe does, and its end finishes a run that has no total" {
    "${STREAM[@]}" "$GAMES" --batches 20 -o saved
    run -0 "${TRAIN[@]}" --run a saved --json
    [[ $output == *"waited for batches"*"slow side"*'"step":20,'*'"stopped_by":"end-of-stream"'* ]]
    pipeline --run b --steps 20
    same_export a b
    fails_with 1 "short of the total of 30 steps" "${TRAIN[@]}" --run c --steps 30 saved
    same_export a c
}

@test "a saved stream validates on its first samples, however they are batched" {
    "${STREAM[@]}" "$GAMES" --batches 4 -o long
    pipeline --run a --steps 5 --validate long --validation-size 300
    pipeline --run b --steps 5 --validate <("${STREAM[@]}" "$GAMES" --batch-size 100 --batches 3)
    holds "($(metric a validation_loss | tail -n 1) / $(metric b validation_loss | tail -n 1) - 1) ^ 2 < 1e-10"
}

@test "a validation size beyond all memory takes what a file or a saved stream has" {
    local file
    "${STREAM[@]}" "$GAMES" --batches 4 -o saved
    for file in "$GAMES" saved; do
        rm -rf a b
        pipeline --run a --steps 2 --validate "$file"
        pipeline --run b --steps 2 --validate "$file" --validation-size 250G
        [[ -n $(metric a validation_loss) && $(metric a validation_loss) == "$(metric b validation_loss)" ]]
    done
}

@test "a listener tells its producers the net and batch size, and ends them with status 0" {
    for seed in 1 2; do
        batch-stream --to a --seed "$seed" --threads 1 --shuffle-memory 4M "$GAMES" 2>"$seed.log" 3>&- &
        started+=($!)
    done
    "${TRAIN[@]}" --run a --steps 1G --listen --batch-size 128 --log-every 10 2>log 3>&- &
    started+=($!)
    eventually awk '/joins/ { ++joined } END { exit joined != 2 }' log
    eventually has_reached a 10
    kill -TERM $!
    wait "${started[0]}"
    wait "${started[1]}"
    wait $! || (($? == 143))
    (($(metric a samples | tail -n 1) == 128 * $(saved_steps a)))
}

@test "--max-time ends a trainer that gets no batch" {
    "${TRAIN[@]}" --run a --listen --max-time 0.2s
    [[ ! -e a ]]
}

@test "a second trainer is refused, and a dead producer ends the first with its work saved" {
    mkfifo pipe
    "${TRAIN[@]}" --run a --steps 1G --log-every 10 <pipe 2>log 3>&- &
    started=($!)
    "${STREAM[@]}" "$GAMES" >pipe 3>&- &
    started+=($!)
    eventually has_reached a 10
    kill -STOP "${started[1]}"
    [[ $(stat -c %a a/lock) == 600 ]]
    fails_with 1 "already training this run" pipeline --run a
    kill -KILL "${started[1]}"
    wait "${started[0]}" || status=$?
    ((status == 1))
    grep 'error: .*breaks off.*the run is saved at step' log
    [[ $(metric a step | tail -n 1) == "$(saved_steps a)" ]]
}

@test "a failed start says why and leaves no run" {
    "${STREAM[@]}" "$GAMES" --batches 2 -o saved
    batch-stream --net sf12 --batch-size 16 --batches 1 --shuffle-memory 4M "$GAMES" -o for-sf12
    : >empty
    fails_with 1 "HalfKP" "${TRAIN[@]}" --run a for-sf12
    fails_with 1 "256" "${TRAIN[@]}" --run a --batch-size 512 saved
    fails_with 1 "empty" "${TRAIN[@]}" --run a empty
    fails_with 1 "games.binpack" "${TRAIN[@]}" --run a "$GAMES"
    fails_with 1 "missing.binpack" "${TRAIN[@]}" --run a --validate missing.binpack saved
    fails_with 1 "saved: " "${TRAIN[@]}" --run a --init saved saved
    fails_with 2 "--backend" "${TRAIN[@]}" --run a --backend tunde saved
    fails_with 2 "a number of steps, or a time" "${TRAIN[@]}" --run a --save-every soon saved
    fails_with 2 "--net is required" train-step --run a saved
    [[ ! -e a ]]
    "${TRAIN[@]}" --run a saved
    fails_with 2 "shape cannot change" train-step --net chess768:hidden=64 --run a saved
}

@test "a terminal is not a stream" {
    command -v script || skip "script is not installed"
    run -2 script -qec "${TRAIN[*]} --run a" /dev/null
    [[ $output == *"standard input is a terminal"* ]]
}

@test "a run that diverges keeps its checkpoint and fails until a setting changes" {
    pipeline --run a --steps 10
    # A rate beyond float32 makes weights that are not numbers, which no clipping mends.
    local wild=(--run a --steps 20 --lr 1e300)
    fails_with 1 "the checkpoint of step 10 is kept" pipeline "${wild[@]}"
    fails_with 1 "diverged with these settings" pipeline "${wild[@]}"
    [[ $(saved_steps a) == 10 ]]
    pipeline --run a --steps 20 --forget lr
    [[ $(saved_steps a) == "10 20" ]]
}

@test "the manual has every flag of --help" {
    for flag in $(train-step --help | grep -o '^  --[a-z0-9-]*'); do
        grep -qF -- "**$flag**" "$ROOT/man/train-step.1.md"
    done
}

@test "--epochs on the command line wins over a recipe's steps" {
    echo 'steps = 3' >recipe
    pipeline --run a --config recipe --epochs 2 --epoch-size 1024
    [[ $(saved_steps a) == 8 ]]
    run -1 grep '^steps' a/settings
}

@test "a flag on the wrong side of the pipe is sent to its tool" {
    fails_with 2 "it is a flag of batch-stream" "${TRAIN[@]}" --run a --random_fen_skipping 3
    fails_with 2 "it is a flag of train-step" "${STREAM[@]}" --lambda 0.5 "$GAMES"
}

@test "a --max-time that leaves no time for a step says so" {
    run -0 pipeline --run a --max-time 0
    [[ $output == *"warning: --max-time passed before the first step"* ]]
}

@test "a flag of another kind of net draws a warning from the stream and from the trainer" {
    batch-stream --net chess768 --batch-size 64 --skip-factor 2 "$OWN_DATA/games.binpack" 2>stream.log |
        train-step --net chess768 --run foreign --steps 1 --q-ratio 0.5 --lambda 1 2>train.log
    grep -q 'warning: --skip-factor is for another kind of net' stream.log
    [[ $(grep 'another kind' train.log) == *'--q-ratio is for another kind of net, and has no effect' ]]
}
