#!/usr/bin/env bats
# Data files that change under a tool, and checkpoints that are damaged.
# shellcheck disable=SC2030,SC2031  # Each test has its own list of started processes.
# shellcheck disable=SC2154  # start_held sets $held.

load faults

# start_reading FILE: a pipeline whose trainer is paused, so that its producer still has the file to read.
start_reading() {
    "${STREAM[@]}" "$1" --no-filters 2>producer.log 3>&- | "${TRAIN[@]}" --run a --steps 1G 3>&- &
    trainer=$!
    started+=("$trainer")
    eventually has_reached a 1
    train-ctl a pause
}

@test "a file that shrinks ends its stream with its name, and the run is saved and goes on exactly" {
    cp "$GAMES" games.binpack
    start_reading games.binpack
    truncate --size 1000 games.binpack
    train-ctl a resume
    ends_with 1 "$trainer"
    grep 'error: games.binpack: it shrank from 40305 to 1000 bytes' producer.log
    cp "$GAMES" games.binpack
    steps=$(($(saved_steps a) + 3))
    for run in a unbroken; do
        "${STREAM[@]}" games.binpack --no-filters | "${TRAIN[@]}" --run "$run" --steps "$steps"
    done
    same_tensors a unbroken
}

@test "a file of any format that shrinks is an error, even if it then ends with a whole record" {
    local format
    for format in binpack bin plain bulletformat marlinformat viriformat text; do
        chunk-convert "$GAMES" -o half --output-format "$format"
        cat half half >data
        start_held read /data chunk-convert data --input-format "$format" -o out.bin 2>log
        cp half data
        kill -CONT "$held"
        ends_with 1 "$held"
        grep 'error: .*data: it shrank' log
        [[ ! -e out.bin ]]
    done
}

@test "a file that vanishes or is replaced does not change the stream" {
    "${STREAM[@]}" "$GAMES" --batches 300 -o expected
    cp "$GAMES" games.binpack
    start_held read games.binpack "${STREAM[@]}" games.binpack --batches 300 -o stream
    rm games.binpack
    echo other >games.binpack
    kill -CONT "$held"
    wait "$held"
    cmp stream expected
}

@test "Leela's chunks that vanish or shrink are skipped with a warning, until none is left" {
    local producer=(batch-stream --net "$LEELA" --batch-size 16 --skip-factor 1 --batches 50 chunks -o stream)
    chunk-convert "$CHUNKS" -o chunks/
    files=(chunks/*.gz)
    cp "${files[0]}" chunks/spare.gz
    start_held write '/#' "${producer[@]}" 2>log
    rm "${files[0]}"
    truncate --size 100 "${files[1]}"
    kill -CONT "$held"
    wait "$held"
    grep '2 files vanished or changed' log

    rm stream "${files[1]}"
    start_held write '/#' "${producer[@]}" 2>log
    rm -r chunks
    kill -CONT "$held"
    ends_with 1 "$held"
    grep 'error: .*vanished' log
    [[ ! -e stream ]]
}

@test "every reader of a run ignores a newest checkpoint that is damaged, with a warning" {
    local newest=a/checkpoints/step-000000003.safetensors damage
    "${STREAM[@]}" "$GAMES" --batches 3 -o stream
    "${TRAIN[@]}" --run whole --save-every 1 stream
    ckpt-export whole --step 2 -o expected.bin
    # As a power cut, a full disk under a copy, and bad memory leave a file.
    zeros() { truncate --size 0 "$1" && truncate --reference "whole/${1#a/}" "$1"; }
    empty() { truncate --size 0 "$1"; }
    short() { truncate --size -1 "$1"; }
    changed() { printf x | dd of="$1" bs=1 seek=$((3000 + SEED * 7919 % 200000)) conv=notrunc; }
    for damage in zeros empty short changed; do
        rm -rf a
        cp -r whole a
        "$damage" "$newest"
        run -0 ckpt-export a -o a.bin
        [[ $output == *"warning: $newest: "* ]]
        cmp a.bin expected.bin
        run -0 train-ctl a cursor
        [[ $output == *"warning: $newest: "* && ${lines[-1]} == *:2:* ]]
        is_full || [[ $damage == zeros ]] || continue
        run -0 train-step --run a stream
        [[ $output == *"warning: $newest: "*'resuming at step 2'* && -e $newest.damaged ]]
        same_tensors a whole
    done

    truncate --size 100 a/checkpoints/*.safetensors
    cp -r a before
    fails_with 1 'step-000000001.safetensors: truncated' train-step --run a stream
    diff -r a before
}

@test "a trainer whose folder was removed leaves alone the run that takes its place" {
    start_endless a
    rm -r a
    pipeline --run a --steps 3
    kill -TERM "$trainer"
    ends_with 1 "$trainer"
    grep -F 'error: a: the folder was removed or moved' trainer.log
    [[ $(saved_steps a) == 3 && $(field a state) == finished ]]
}
