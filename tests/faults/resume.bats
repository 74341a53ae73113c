#!/usr/bin/env bats
# Exact resume, for each net that reads files with each optimiser, schedule and mean of the weights.

load faults

OPTIMISERS=(rangerlite adam ranger sgd adamw rmsprop muon nadamw)
SCHEDULES=(one-cycle cosine step linear exponential constant)
AVERAGES=('--average-every 3' '--average-every 2 --average-cap 3' '--average-from 1' '--accumulate 2 --clip-norm 0.01')
NNUE_RAMPS='--start-lambda 1 --end-lambda 0.5 --lambda-cycle-delta -0.1 --jitter-lambda-sample 0.05'
NNUE_RAMPS+=' --lambda-schedule-steps 20 --jitter-lambda-batch 0.05 --jitter-decay-lambda-batch 0.9'

# resumes_exactly NUMBER NET DATA FLAG...: the full suite tries every optimiser, and the quick one that of NUMBER.
resumes_exactly() {
    local number=$1 net=$2 data=$3 index stops reached more_flags flags
    RANDOM=$((SEED + number))
    for index in "${!OPTIMISERS[@]}"; do
        is_full || ((index == number % ${#OPTIMISERS[@]})) || continue
        read -ra more_flags <<<"${AVERAGES[(index + number / 2 + SEED) % 4]}"
        [[ $net == leela* ]] || read -ra more_flags <<<"${more_flags[*]} $NNUE_RAMPS"
        flags=(--net "$net" --threads 2 --steps 26 --epoch-size 128 --warmup-steps 12 --optimizer "${OPTIMISERS[index]}"
            --schedule "${SCHEDULES[(index + $(sized 0 "$number") + SEED) % 6]}" --lr 1e-3 --gamma 0.7 --gamma-every 1
            --final-lr 1e-5 --momentum 0.8 --weight-decay 1e-3 --validate "$data" --validation-size 32
            --keep-checkpoints 1 "${more_flags[@]}" "${@:4}")
        # Steps 7 to 9 are in the warm-up, and between two lookaheads of either Ranger.
        stops=($((7 + RANDOM % 3)))
        ! is_full || stops+=(1 $((1 + RANDOM % 14)))
        echo "${flags[*]}; stopping after ${stops[*]} more steps"
        train unbroken
        reached=0
        for steps in "${stops[@]}"; do
            train stopped --more-steps "$steps"
            [[ $(saved_steps stopped) == *$((reached += steps)) ]]
        done
        train stopped --json >summary
        jq -e ".steps_taken == 26 - $reached" summary
        same_tensors unbroken stopped
        [[ $(metric stopped validation_loss | tail -n 1) == "$(metric unbroken validation_loss | tail -n 1)" ]]
        [[ $(metric stopped validation_loss | head -n 1) != "$(metric stopped validation_loss | tail -n 1)" ]]
        rm -r unbroken stopped
    done
}

# train RUN FLAG...
train() (
    set -o pipefail
    batch-stream --quiet --net "$net" --batch-size 16 --threads 1 "$data" |
        train-step --quiet "${flags[@]}" --run "$@"
)

@test "a net with threats, stacks and rounding" {
    resumes_exactly 0 sf-dev-2026-08:hidden=32 "$GAMES"
}

@test "a Leela net" {
    resumes_exactly 1 "$LEELA" "$CHUNKS"
}

@test "a net with king buckets and factors" {
    resumes_exactly 2 sf15.1:hidden=32 "$GAMES"
}

@test "a Leela net on libtorch" {
    resumes_exactly 3 "$LEELA" "$CHUNKS" --backend reference
}

@test "a hobby net" {
    resumes_exactly 4 chess768:hidden=16,output-buckets=2 "$GAMES"
}

@test "a hobby net on libtorch" {
    resumes_exactly 5 chess768:hidden=16,output-buckets=2 "$GAMES" --backend reference
}

@test "Stockfish 12's net" {
    resumes_exactly 6 sf12:hidden=32 "$GAMES"
}

@test "a Leela transformer with several heads" {
    resumes_exactly 7 leela:body=attention,layers=1,width=32,position-code=1,policy-heads=vanilla/optimistic,value-heads=winner/st \
        "$CHUNKS" --recompute
}
