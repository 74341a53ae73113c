#!/usr/bin/env bats
# The scripts under the faults that the tools meet.

load faults

CLIMB=("$ROOT/shell/climb" --generations 1 --data-games 4 --max-moves 20 --nodes 10 --steps 2 --batch-size 16
    --gate-games 2 --rating-games 0 --threads 1)
EXPERIMENT=("$ROOT/shell/easy-train" --workspace-path . --experiment-name e --training-dataset "$GAMES" --net "$NET"
    --batch-size 64 --epoch-size 64 --max-epoch 2 --network-save-period 1 --validation-size 0 --threads 1
    --do-network-testing false)

@test "on a full disk a script names the file, and goes on once there is room" {
    make_namespace
    mkdir disk
    "${INSIDE[@]}" mount -t tmpfs -o size=8m none disk
    run -1 "${INSIDE[@]}" dd if=/dev/zero of=disk/filler bs=64k
    run -1 "${INSIDE[@]}" "${CLIMB[@]}" --run disk/c
    [[ $output == "climb: error: $PWD/disk/c/flags.txt: cannot write: No space left on device" ]]
    "${INSIDE[@]}" rm disk/filler
    "${INSIDE[@]}" "${CLIMB[@]}" --run disk/c
    grep -q $'^1\t' "$VIEW$PWD/disk/c/climb.tsv"
}

@test "distil keeps its positions within the room that the disk has" {
    make_namespace
    mkdir disk
    "${INSIDE[@]}" mount -t tmpfs -o size=6m none disk
    "${INSIDE[@]}" "$ROOT/shell/distil" --teacher "$OWN_DATA/nets/tiny.bin" --net chess768:hidden=8 --batch-size 256 \
        --max-time 3 --data-share 0.9 --threads 1 --games 0 --run disk/d
    [[ -s $VIEW$PWD/disk/d/best.bin ]]
}

@test "a script goes on with a closed stderr, keeps its lock private, and refuses a file for its folder" {
    (
        exec 2> >(:)
        wait $!
        "${CLIMB[@]}" --run c
    )
    grep -q $'^1\t' c/climb.tsv
    [[ $(stat -c %a c/.lock) == 600 ]]
    fails_with 2 'climb.tsv: not a folder' "${CLIMB[@]}" --run c/climb.tsv
}

@test "easy-train makes a damaged last checkpoint again, from the one before" {
    local trained=experiments/experiment_e/training/run_0
    "${EXPERIMENT[@]}"
    mv $trained/nn-epoch2.bin unbroken.bin
    truncate -s 100 $trained/checkpoints/step-000000002.safetensors
    run -0 "${EXPERIMENT[@]}"
    [[ $output == *'warning: '*'step-000000002.safetensors: '* && -f $trained/checkpoints/step-000000002.safetensors.damaged ]]
    cmp $trained/nn-epoch2.bin unbroken.bin
}

@test "recipe-train ends with the same weights after kills around the ends of its stages" {
    printf '%s\n' "net = $NET" 'batch-size = 64' 'threads = 1' 'shuffle-memory = 4M' 'save-every = 2' 'steps = 3' \
        '[stage]' 'average-every = 1' '[stage]' 'fresh-optimizer = true' 'schedule = cosine' 'seed = 1' \
        '[stage]' 'start-wdl = 0' 'end-wdl = 1' 'warmup-steps = 2' 'seed = 1' >recipe
    "$ROOT/shell/recipe-train" recipe --run whole "$GAMES"
    mkdir -p wired/bin
    # shellcheck disable=SC2016  # It is a script.
    printf '#!/bin/bash\n[[ $* != *"--stage=$STAGE"* ]] || export LD_PRELOAD=%q\nexec %q "$@"\n' \
        "$TRIPWIRE" "$BUILD/bin/train-step" >wired/bin/train-step
    chmod +x wired/bin/train-step
    # Before a stage's last checkpoint, just after it, before the next one's first, and after that.
    local moment stage path saved
    for moment in '1 000000003 2' '1 outcome 3' '2 000000004 3' '2 000000006 4' '3 000000008 6'; do
        read -r stage path saved <<<"$moment"
        STAGE=$stage PLYLINE_BUILD=$PWD/wired TRIP_CALLS=linkat,rename TRIP_PATH=$path \
            run -137 "$ROOT/shell/recipe-train" recipe --run a "$GAMES"
        [[ "$(field a state) $(field a saved_step)" == "killed $saved" ]]
    done
    "$ROOT/shell/recipe-train" recipe --run a "$GAMES"
    same_tensors a whole
    [[ $(metric a loss) == "$(metric whole loss)" ]]
}
