# shellcheck shell=bash
# Usage: bash gpu_checks.bash CHECK ARGUMENT...
#
# One check of shell/gpu-check, in an empty folder. Its last line of output is its result, and the status 77
# says that it cannot run here. It gets
#
#   IS_REHEARSAL   true if the CPU stands in for the GPU
#   SAMPLE, LEELA  data for an NNUE and for a Leela net

set -euo pipefail
readonly SCRIPTS=${BASH_SOURCE[0]%/*}/..
# By how much a loss on the GPU may differ from the CPU's. Leela's is computed in 16 bits there.
readonly TOLERANCE=0.03 LEG_STEPS=20

# A stand-in has another back end, so that a checkpoint has somewhere to move to.
$IS_REHEARSAL && device=cpu gpu_flags=(--backend=reference) || device=cuda:0 gpu_flags=()
filters=(--no-filters)

end_with() {
    echo "$*"
    exit 1
}

# number KEY: its last value in the lines of JSON on standard input.
number() {
    script-flags json-value "$1" | tail -n 1
}

# builds COMMAND...
builds() {
    "$@"
    echo "in $SECONDS s"
}

# passes COMMAND...: a GoogleTest program that runs some tests, and neither fails nor skips one.
passes() {
    local status=0 passed skipped
    "$@" 2>&1 | tee output || status=$?
    passed=$(grep -cE '^\[ +OK \]' output) || true
    skipped=$(grep -cE '^\[ +SKIPPED \] .* ms\)$' output) || true
    ((status == 0)) || end_with "status $status after $passed tests passed"
    ((skipped == 0)) || end_with "$skipped tests were skipped, and $passed passed"
    ((passed > 0)) || end_with "it has no test for a GPU"
    echo "$passed tests"
}

# passes_sanitizer TOOL COMMAND...: some containers do not let compute-sanitizer at the GPU.
passes_sanitizer() {
    local refusal
    ! (passes compute-sanitizer --tool "$1" --error-exitcode 1 "${@:2}") || return 0
    refusal=$(grep -m 1 -oE 'Error: (Device not supported|Failed to initialize)[^.]*' output) || exit 1
    echo "compute-sanitizer refuses this GPU: ${refusal#Error: }"
    exit 77
}

# train NET FLAG...: with the stream's flags in the array stream, and the result in the file result.
train() {
    local data=("${filters[@]}" "$SAMPLE")
    [[ $1 != leela* ]] || data=(--skip-factor 1 "$LEELA")
    batch-stream --net "$1" "${data[@]}" "${stream[@]}" | train-step --json --net "$@" >"result${RANK:-}"
}

# agree LOSS EXPECTED FIRST: and they have fallen from the first by more than they may differ.
agree() {
    awk -v loss="$1" -v expected="$2" -v first="$3" -v tolerance=$TOLERANCE 'BEGIN {
        printf "loss %.5g, and on the CPU alone %.5g, from %.5g\n", loss, expected, first
        exit !((loss - expected) ^ 2 < (tolerance * expected) ^ 2 && expected < first * (1 - 2 * tolerance))
    }'
}

# moves_checkpoint NET BATCH_SIZE FLAG...
moves_checkpoint() {
    local stream=(--batch-size "$2") flags=("$1" --steps $((3 * LEG_STEPS)) --log-every $((LEG_STEPS / 2))) expected
    flags+=("${@:3}")
    train "${flags[@]}" --run cpu --device cpu
    expected=$(number loss <result)
    flags+=(--run moved --more-steps "$LEG_STEPS")
    train "${flags[@]}" --device cpu
    train "${flags[@]}" --device "$device" "${gpu_flags[@]}"
    ckpt-export moved -o moved.safetensors
    train "${flags[@]}" --device cpu
    [[ $(number step <result) == $((3 * LEG_STEPS)) ]] || end_with "the run did not go on from its checkpoints"
    agree "$(number loss <result)" "$expected" "$(head -n 1 cpu/metrics.jsonl | number loss)"
}

# moves_self_play NET: games are not repeatable between devices, so only the steps are compared.
moves_self_play() {
    local flags=(--net "$1" --run moved --actors 1 --games 16 --batch-size 64)
    "$SCRIPTS/selfplay-train" "${flags[@]}" --steps 3 --device cpu
    "$SCRIPTS/selfplay-train" "${flags[@]}" --steps 6 --device "$device" --actor-device "$device" \
        "${gpu_flags[@]/#/--additional-training-arg=}"
    "$SCRIPTS/selfplay-train" "${flags[@]}" --steps 9 --device cpu --actor-device cpu \
        --forget additional-training-arg,backend
    [[ $(number step <moved/metrics.jsonl) == 9 ]] || end_with "the run did not go on from its checkpoints"
    echo "9 steps, with the actor moving too"
}

# train_two_ranks DEVICE NET FLAG...: rank 0 itself compares their weights when it saves.
train_two_ranks() {
    local rank jobs=() status=0
    for rank in 0 1; do
        RANK=$rank LOCAL_RANK=$rank WORLD_SIZE=2 LOCAL_WORLD_SIZE=2 train "${@:2}" --device "${1/%:0/:$rank}" \
            2>"log$rank" &
        jobs+=($!)
    done
    wait "${jobs[0]}" || status=$?
    wait "${jobs[1]}" || status=$?
    cat log1 log0
    ((status == 0)) || exit "$status"
    [[ $(number ranks_drifted <result0) == false ]] || end_with "the ranks' weights drifted apart"
}

# two_ranks_agree NET BATCH_SIZE: two GPUs over NCCL against two CPU ranks over Gloo.
two_ranks_agree() {
    local stream=(--batch-size "$2") flags=("$1" --steps $((3 * LEG_STEPS)) --log-every $((LEG_STEPS / 2))) expected
    train_two_ranks cpu "${flags[@]}" --run cpu
    expected=$(number loss <result0)
    train_two_ranks "$device" "${flags[@]}" --run gpu "${gpu_flags[@]}"
    agree "$(number loss <result0)" "$expected" "$(head -n 1 cpu/metrics.jsonl | number loss)"
}

# The median of the run's log intervals, which leaves out the first one's warming up.
print_speed() {
    [[ -s run/metrics.jsonl ]] || end_with "no step was taken in that time"
    paste <(script-flags json-value samples_per_second <run/metrics.jsonl) \
        <(script-flags json-value wait_share <run/metrics.jsonl) | sort -g |
        awk '{ speed[NR] = $1; wait[NR] = $2 } END {
            middle = int(NR / 2) + 1
            printf "%.0f samples/s, waiting %.0f%% of the time for batches\n", speed[middle], 100 * wait[middle]
            exit !(speed[middle] + 0 > 0)
        }'
}

# time_pipeline NET BATCH_SIZE SECONDS FILTER_FLAG...
time_pipeline() {
    local stream=(--batch-size "$2") filters=("${@:4}")
    train "$1" --run run --device "$device" --max-time "$3"
    print_speed
}

# time_learner NET BATCH_SIZE REPS
time_learner() {
    bench-threads --net "$1" --device "$device" --batch-size "$2" --reps "$3" --threads "$(nproc)" --arms 1 --no-filters \
        --json "$SAMPLE" | tee result
    printf '%.0f samples/s\n' "$(number runs/0/samples_per_second <result)"
}

# time_peer NET ROWS BATCH_SIZE REPS CHECKOUT
time_peer() {
    batch-stream --net "$1" --no-filters --batch-size 16384 --batches 1 "$SAMPLE" |
        python3 -B "$SCRIPTS/../tests/bench/nnue_pytorch_layers.py" "$5" --rows "$2" --positions "$3" --reps "$4" \
            --device "$device"
}

# time_self_play NET SECONDS FLAG...
time_self_play() {
    "$SCRIPTS/selfplay-train" --net "$1" --run run --device "$device" --max-time "${@:2}"
    print_speed
}

# A few games of an engine that counts material.
make_leela_data() {
    match-run -engine name=white -engine name=black -each cmd=net-uci depth=1 -openings random=6 -srand 1 -games 1 \
        -rounds 200 -maxmoves 60 -concurrency "$(nproc)" -pgnout file=games.pgn --quiet
    chunk-convert games.pgn -o "$LEELA"
    echo "200 games"
}

"$@"
