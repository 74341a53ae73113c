#!/usr/bin/env bats
# Recipes with stages, and recipe-train.

load common
load training

RECIPE_TRAIN=("$ROOT/shell/recipe-train" recipe --run a)

# recipe LINE...: below the common keys, which take 7 lines. An epoch is a step.
recipe() {
    printf '%s\n' "net = $NET" "data = \"$GAMES\"" 'batch-size = 64' 'epoch-size = 64' 'threads = 1' \
        'shuffle-memory = 4M' 'log-every = 1' "$@" >recipe
}

# stage N FLAG...: by hand.
stage() (
    set -o pipefail
    batch-stream --config recipe --stage "$1" | train-step --config recipe --stage "$1" --run a "${@:2}"
)

# rates_are RUN RATE...: of each step, to six digits.
rates_are() {
    diff <(jq -r 'select(.step > 0) | .lr' "$1/metrics.jsonl" | xargs printf '%.6g\n') <(printf '%.6g\n' "${@:2}")
}

# stored RUN STEP KEY: from that checkpoint's metadata.
stored() {
    local file
    file=$1/checkpoints/$(printf step-%09d "$2").safetensors
    tail -c +9 "$file" | head -c "$(od -An -tu8 -N8 "$file" | tr -d ' ')" | jq -r --arg key "$3" '.__metadata__[$key]'
}

@test "each stage's length and schedule count from its start, and the tools show the stage" {
    recipe 'keep-checkpoints = 1' 'schedule = linear' \
        '[stage up]' 'superbatches = 2' 'lr = 1e-4' 'final-lr = 5e-4' \
        '[stage main]' 'steps = 4' 'schedule = cosine' 'lr = 4e-4' 'warmup-steps = 2' \
        '[stage]' 'epochs = 4' 'batch-size = 128' 'schedule = exponential' 'lr = 1e-4' 'final-lr = 1e-6' \
        '[stage last]' 'epochs = 4' 'lr = 3e-4' 'final-lr = 1e-4' 'schedule-epochs = 2'
    "${RECIPE_TRAIN[@]}" --more-steps 3
    [[ $(train-ctl a status) == 'stopped, step 3, stage 2 of 4 (main) (25%)'* ]]
    "${RECIPE_TRAIN[@]}" --more-steps 3
    [[ "$(field a state) $(field a stage.number) $(field a progress)" == 'stopped 2 1'* ]]
    "${RECIPE_TRAIN[@]}"
    rates_are a 1e-4 3e-4 2e-4 3.414214e-4 2e-4 5.857864e-5 1e-4 1e-5 3e-4 2e-4 1e-4 1e-4
    [[ $(metric a stage | paste -sd '') == 1112222334444 && $(saved_steps a) == '2 6 8 12' ]]
    [[ $(run-watch a --once) == *'finished, step 12, stage 4 of 4 (last)'* ]]
    run-report a -o - | grep -F 'stage 4 of 4 (last)'
    ckpt-export --config recipe a -o a.bin
}

@test "one-cycle-steps chooses one-cycle, whose last rate lasts to the total" {
    pipeline --run a --steps 6 --one-cycle-steps 4 --one-cycle-warmup-pct 0.5 --one-cycle-start-div 10 \
        --one-cycle-final-div 10 --lr 1e-3 --log-every 1
    rates_are a 1e-4 1e-3 5.05e-4 1e-5 1e-5 1e-5
}

@test "stages that change nothing train the weights of a run without stages" {
    recipe 'schedule = constant' 'steps = 6'
    "$ROOT/shell/recipe-train" recipe --run whole
    recipe 'schedule = constant' '[stage]' 'steps = 2' '[stage]' 'steps = 4'
    "${RECIPE_TRAIN[@]}"
    same_export a whole
}

@test "a stage with a fresh optimiser and its own data and ramp trains as a new run from the mean would" {
    local own=('steps = 4' 'start-wdl = 0' 'end-wdl = 1' 'schedule = cosine' 'average-from = 3')
    chunk-convert --quiet "$GAMES" --head 3000 -o best.vf
    recipe 'data-size = 1e12' '[stage]' 'steps = 3' 'average-every = 1' \
        '[stage]' 'fresh-optimiser = true' 'data = best.vf' "${own[@]}"
    "${RECIPE_TRAIN[@]}" "$GAMES"
    [[ "$(stored a 7 optimizer_steps) $(stored a 7 averaged)" == '4 2' ]]
    ckpt-export a --step 3 -o first.safetensors
    recipe 'data-size = 1e12' "${own[@]}"
    "$ROOT/shell/recipe-train" recipe --run b --init first.safetensors best.vf
    same_export a b
}

@test "a mistake in the last stage is named by its line before anything trains" {
    local first=('[stage]' 'steps = 1' '[stage last]')
    recipe "${first[@]}" 'steps = 1' 'wdl = 2'
    fails_with 2 "recipe: line 12: wdl: '2' is not between 0 and 1" "${RECIPE_TRAIN[@]}"
    recipe "${first[@]}" 'steps = 1' 'loss = none'
    fails_with 2 "recipe: line 12: loss: 'none' is not one of" "${RECIPE_TRAIN[@]}"
    recipe "${first[@]}" 'steps = 1' 'random-fen-skipping = some'
    fails_with 2 "recipe: line 12: random-fen-skipping: 'some' is not" "${RECIPE_TRAIN[@]}"
    recipe "${first[@]}" 'steps = 1' 'data = absent.vf'
    fails_with 1 'recipe: line 10: in stage 2: absent.vf: ' "${RECIPE_TRAIN[@]}"
    recipe "${first[@]}"
    fails_with 2 'recipe: line 10: in stage 2: a stage needs a length' "${RECIPE_TRAIN[@]}"
    [[ ! -e a ]]
}

@test "a stage may be appended or made longer, but one that is finished may not change" {
    cp "$GAMES" first.binpack
    local first=('[stage]' 'data = first.binpack' 'steps = 2')
    recipe "${first[@]}"
    stage 1
    is_in_state a finished
    mv first.binpack moved.binpack
    recipe "${first[@]}" '[stage]' 'steps = 1'
    "${RECIPE_TRAIN[@]}"
    recipe "${first[@]/first/moved}" '[stage]' 'steps = 2'
    run -0 stage 2
    [[ $output == *'warning: recipe: line 8: a has finished stage 1'*'first.binpack -> moved.binpack'* ]]
    first=("${first[@]/first/moved}")
    [[ "$(field a state) $(field a step)" == 'finished 4' ]]

    recipe "${first[@]}" 'lr = 1e-4' '[stage]' 'steps = 3'
    fails_with 2 'line 8: a has finished stage 1, so that cannot change: --lr: unset -> 1e-4' "${RECIPE_TRAIN[@]}" --quiet
    recipe "${first[@]}" '[stage]' 'steps = 2' 'random-fen-skipping = 1'
    fails_with 2 'line 11: a has finished stage 2, so that cannot change: --random-fen-skipping' "${RECIPE_TRAIN[@]}"
    recipe "${first[@]}" '[stage]' 'steps = 2'
    fails_with 2 'its shape cannot change to sf12' "${RECIPE_TRAIN[@]}" --net sf12
    recipe "${first[@]}"
    fails_with 2 'the recipe ends with stage 1, but a has come to stage 2' "${RECIPE_TRAIN[@]}"
    [[ $(field a step) == 4 ]]
}

@test "by hand, stages go in order, and a run without stages can become the first" {
    recipe 'steps = 2'
    batch-stream --config recipe | train-step --config recipe --run a
    recipe 'steps = 2' '[stage]' '[stage]' '[stage]'
    fails_with 2 '--stage 3: a has not finished stage 2' stage 3
    stage 2
    run -0 stage 1
    [[ $output == *'nothing to do: the run has finished stage 1'* && $(field a step) == 4 ]]
    fails_with 2 'a is in stage 2 of a recipe' pipeline --run a --steps 9
}

@test "a program that cannot train stages says so" {
    recipe '[stage]' 'steps = 1'
    local program
    for program in batch-stream train-step "$ROOT"/shell/{easy-train,quickstart,climb,distil,leela-train,selfplay-train}; do
        fails_with 2 'recipe: line 8: the recipe has stages' "$program" --config recipe
    done
}

@test "no weights are best by the loss of an earlier stage" {
    # The game's result is far harder to foresee than the score, so the loss of the second stage is far higher.
    recipe 'lr = 1e-5' '[stage]' 'steps = 2' 'wdl = 0' '[stage]' 'steps = 2' 'wdl = 1' \
        '[stage]' 'steps = 2' 'validation-size = 0'
    stage 1
    stage 2
    holds "$(stored a 4 validation_loss) > 1.3 * $(stored a 2 validation_loss)"
    [[ $(field a best_step) == 4 ]]
    ckpt-export a -o - | cmp - <(ckpt-export a --step 4 -o -)
    stage 3
    fails_with 1 'no checkpoint has a validation loss' ckpt-export a --best -o best.bin
}

@test "a second copy leaves at once, and a signal or train-ctl stop ends the whole recipe" {
    recipe '[stage]' 'steps = 1G' '[stage]' 'steps = 1'
    "${RECIPE_TRAIN[@]}" --quiet 3>&- &
    started+=($!)
    eventually has_reached a 1
    fails_with 1 'another copy is running' "${RECIPE_TRAIN[@]}"
    kill -TERM $!
    wait $! || [[ $? == 143 ]]
    is_in_state a stopped
    env -i PLYLINE_BUILD="$BUILD" "${RECIPE_TRAIN[@]}" --quiet 3>&- &
    started+=($!)
    eventually is_in_state a training
    train-ctl a stop
    wait $!
    [[ "$(field a state) $(field a stage.number)" == 'stopped 1' ]]
}

@test "the hobby engine's recipe runs" {
    "$ROOT/shell/recipe-train" "$ROOT/examples/stages/hobby.recipe" --run a "$GAMES" --net chess768:hidden=32 \
        --epoch-size 4 --batch-size 200 --threads 1 --shuffle-memory 4M --log-every 1
    [[ "$(field a state) $(field a step)" == 'finished 22' ]]
    jq -es '[.[1, 2, 3, 19].lr] == [1e-4, 5e-3, 1e-3, 1e-5]' a/metrics.jsonl
}

@test "Stockfish's recipe runs, and its second cycle ends before its stage" {
    "$ROOT/shell/recipe-train" "$ROOT/examples/stages/stockfish.recipe" --run a --data "$GAMES" \
        --net sf19:hidden=32 --epoch-size 1 --batch-size 50 --threads 1 --shuffle-memory 4M --log-every 1
    [[ "$(field a state) $(field a step)" == 'finished 85' ]]
    # The second stage ends at step 24. Its last rate is its peak over the divisors of the start and the end.
    jq -es '[.[22, 23, 24].lr / (1.3e-3 / 25 / 2000) | round] | .[0] > 1 and .[1:] == [1, 1]' a/metrics.jsonl
    [[ "$(stored a 24 optimizer_steps) $(stored a 24 averaged) $(stored a 84 averaged)" == '19 2 null' ]]
    rm -r a
}
