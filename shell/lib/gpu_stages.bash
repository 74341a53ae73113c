# shellcheck shell=bash
# The stages of shell/gpu-check, each a list of the checks in gpu_checks.bash.
# shellcheck disable=SC2034,SC2154  # The variables are shared with shell/gpu-check.

readonly SAMPLE=$ROOT/examples/sample.binpack
# With all that selfplay-train looks for, or it would call shell/setup.
readonly CHECKED_TOOLS=(batch-stream train-step self-play bench-threads ckpt-export chunk-convert match-run net-uci
    ordo-rank script-flags train-ctl)
# (768 x 16 -> 1024) x 2 -> 1 x 8, the net of bullet's published speed.
readonly BULLET_NET='chess768:hidden=1024,output-buckets=8,king-buckets=0 1 2 3 4 5 6 7 8 8 9 9 10 10 11 11'\
' 12 12 13 13 12 12 13 13 14 14 15 15 14 14 15 15'
readonly SMALL_NNUE=chess768:hidden=128,output-buckets=8 SMALL_LEELA=leela:filters=16,blocks=2
readonly PRESET=alexandria-2026-05

# The programs that have a suite with Cuda in its name.
test_programs() {
    (cd "$ROOT/tests/unit" && grep -rlE '^(TEST|INSTANTIATE)\w*\(\w*Cuda' -- *) | sed 's|/.*|_tests|' | sort -u
}

need_leela_data() {
    [[ -f $BUILD/games.chunkpack ]] || check "making data for Leela" make_leela_data
}

stage_build() {
    local programs
    mapfile -t programs < <(test_programs)
    build_for "all stages" "${programs[@]}" "${CHECKED_TOOLS[@]}"
}

stage_tests() {
    local program programs
    mapfile -t programs < <(test_programs)
    ((${#programs[@]})) || report FAILED tests "tests/unit has no suite with Cuda in its name"
    $is_rehearsal || build_for tests "${programs[@]}"
    for program in "${programs[@]}"; do
        if $is_rehearsal; then
            leave_out "$program" "it needs a GPU"
        else
            check "$program" passes "$BUILD/tests/$program" '--gtest_filter=*Cuda*.*'
        fi
    done
}

stage_checkpoints() {
    build_for training "${CHECKED_TOOLS[@]}"
    need_leela_data
    check "checkpoint of chess768" moves_checkpoint $SMALL_NNUE 1024
    check "checkpoint of sf-small" moves_checkpoint sf-small 1024 --lr 0.003
    check "checkpoint of leela" moves_checkpoint $SMALL_LEELA 32
    check "checkpoint of douzero" moves_self_play douzero
    check "checkpoint of tinychess" moves_self_play tinychess
}

stage_ranks() {
    if ! $is_rehearsal && (($(visible_gpus) < 2)); then
        leave_out "2 ranks" "there is only one GPU"
        return 0
    fi
    build_for training "${CHECKED_TOOLS[@]}"
    need_leela_data
    check "2 ranks of chess768" two_ranks_agree $SMALL_NNUE 1024
    check "2 ranks of leela" two_ranks_agree $SMALL_LEELA 32
}

stage_sanitizer() {
    local tool
    # racecheck looks only at shared memory, which no kernel uses.
    for tool in memcheck initcheck synccheck; do
        if $is_rehearsal; then
            leave_out "$tool" "it needs a GPU"
        elif ! type -P compute-sanitizer >/dev/null; then
            leave_out "$tool" "compute-sanitizer, of NVIDIA's CUDA Toolkit, is not installed"
        else
            build_for "the sanitizer" cuda_tests
            # The full-sized nets would take too long under it.
            check "$tool" passes_sanitizer $tool "$BUILD/tests/cuda_tests" '--gtest_filter=Cuda/*'
        fi
    done
}

stage_speed() {
    local data=${value[data]} seconds=${value[seconds]} nnue_batch=16384 leela_batch=1024 reps=100 self_play=()
    ! $is_rehearsal || nnue_batch=256 leela_batch=4 reps=3 self_play=(--batch-size 64)
    build_for training "${CHECKED_TOOLS[@]}"
    check "768x16-1024x2-1x8" time_pipeline "$BULLET_NET" $nnue_batch "$seconds" --no-filters
    check "sf19, with threats" time_pipeline sf19 $nnue_batch "$seconds" --no-filters
    check "sf19, with default filters" time_pipeline sf19 $nnue_batch "$seconds"
    check $PRESET time_pipeline $PRESET $nnue_batch "$seconds" --no-filters
    check "768x16-1024x2-1x8, learner alone" time_learner "$BULLET_NET" $nnue_batch $reps
    check sf15.1 time_pipeline sf15.1 $nnue_batch "$seconds" --no-filters
    check "sf15.1, learner alone" time_learner sf15.1 $nnue_batch $reps
    check "sf19, learner alone" time_learner sf19 $nnue_batch $reps
    if [[ -n ${value[nnue-pytorch]} ]]; then
        check "sf15.1, nnue-pytorch's sparse layer" time_peer sf15.1 22528 $nnue_batch $reps "${value[nnue-pytorch]}"
        check "sf19, nnue-pytorch's sparse layer" time_peer sf19 86896 $nnue_batch $reps "${value[nnue-pytorch]}"
    fi
    need_leela_data
    check "leela 128x10" time_pipeline leela $leela_batch "$seconds"
    check "douzero, actors on the CPU" time_self_play douzero "$seconds" "${self_play[@]}"
    check "tinychess, actors on the CPU" time_self_play tinychess "$seconds" "${self_play[@]}"
}

run_stages() {
    local stage
    for stage in "${stages[@]}"; do
        "stage_$stage"
    done
}
