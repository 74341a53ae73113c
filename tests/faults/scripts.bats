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
    [[ $output == *'step-000000002.safetensors is damaged'* ]]
    cmp $trained/nn-epoch2.bin unbroken.bin
}
