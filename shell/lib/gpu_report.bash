# shellcheck shell=bash
# Runs the checks of shell/gpu-check within their time, and reports each of them however the script ends.
# shellcheck disable=SC2034,SC2154  # The variables are shared with shell/gpu-check.

# So that a GPU that hangs is a failure, and leaves time for the other checks.
readonly CHECK_SECONDS=600 LEAST_CHECKS_IN_MAX_TIME=4
# For a check to end once it is told to, and then for the summary.
readonly ENDING_SECONDS=3 SUMMARY_SECONDS=2
readonly CANNOT_RUN=77 # The status of a check that finds that it cannot run here.

passed=0
failed=0
left_out=0
unfitted=0
obstacle='' # Why no more checks of this stage can run.
declare -A verdicts=()

# report VERDICT TITLE DETAIL: the first verdict on a title stands.
report() {
    [[ -z ${verdicts[$2]:-} ]] || return 0
    verdicts[$2]=$1
    case $1 in
    ok) passed=$((passed + 1)) ;;
    FAILED) failed=$((failed + 1)) ;;
    'not run') left_out=$((left_out + 1)) ;;
    esac
    show_result "$(printf '%-8s %-38s %s' "$@")"
}

show_result() {
    printf '%s\n' "$1" >>"$log_folder/summary.txt"
    (printf '%s\n' "$1") || true
}

# leave_out TITLE REASON
leave_out() {
    report 'not run' "$@"
}

# run_limited VERDICT SECONDS TITLE CHECK ARGUMENT...: gives the title that verdict if all goes well.
run_limited() {
    local verdict=$1 limit=$2 title=$3 folder=$BUILD/checking status=0 last_line
    local log=$log_folder/${title//[^a-zA-Z0-9.]/-}.log left=$((max_seconds - ENDING_SECONDS - SUMMARY_SECONDS - SECONDS))
    [[ -z ${verdicts[$title]:-} ]] || return 0
    if [[ -n $obstacle ]]; then
        leave_out "$title" "$obstacle"
        return 0
    elif ((left <= 0)); then
        unfitted=$((unfitted + 1))
        leave_out "$title" "no time was left"
        return 0
    fi
    rm -rf -- "$folder"
    mkdir -- "$folder"
    # Only the child is redirected, since a signal makes the script print its summary from here.
    IS_REHEARSAL=$is_rehearsal become timeout --kill-after $ENDING_SECONDS $((limit < left ? limit : left)) \
        env -C "$folder" LC_ALL=C SAMPLE="${data:-$SAMPLE}" LEELA="$BUILD/games.chunkpack" PLYLINE_BUILD="$BUILD" \
        bash "$ROOT/shell/lib/gpu_checks.bash" "${@:4}" >"$log" 2>&1 </dev/null &
    wait $! || status=$?
    rm -rf -- "$folder"
    last_line=$(tail -n 1 -- "$log")
    if ((status == 0)); then
        report "$verdict" "$title" "$last_line"
    elif ((status == CANNOT_RUN)); then
        leave_out "$title" "$last_line"
    elif ((SECONDS >= max_seconds - ENDING_SECONDS - SUMMARY_SECONDS - 1 && (status == 124 || status == 137))); then
        unfitted=$((unfitted + 1))
        leave_out "$title" "the time ended before it did"
    else
        ((status != 124)) || last_line="not finished after $limit s"
        report FAILED "$title" "$last_line; see ${log##*/}"
    fi
}

# check TITLE CHECK ARGUMENT...
check() {
    local share=$((max_seconds / LEAST_CHECKS_IN_MAX_TIME))
    run_limited ok $(((share < CHECK_SECONDS ? share : CHECK_SECONDS) + value[seconds])) "$@"
}

# build_for STAGE TARGET...: the stage's checks run only if this works.
build_for() {
    obstacle=${final_obstacle:-}
    $is_building || return 0
    run_limited built "$max_seconds" "programs for $1" builds "${builder[@]}" "${@:2}"
    [[ ${verdicts["programs for $1"]} == built || -n $obstacle ]] || obstacle="its programs were not built"
}

begin_report() {
    log_folder=${value[logs]}
    if [[ $log_folder == *.tar.gz || $log_folder == *.tgz ]]; then
        [[ -w $(dirname -- "$log_folder") ]] || fail 2 "$log_folder: its folder is missing or cannot be written"
        log_folder=$BUILD/logs
        rm -rf -- "$log_folder"
    fi
    mkdir -p -- "$log_folder"
    echo "${gpus:-A rehearsal on the CPU}" >"$log_folder/summary.txt"
    trap 'end_children; ((BASHPID != $$)) || end_report' EXIT
}

# A second pass over the stages names the checks that the first did not reach.
end_report() {
    final_obstacle="the script ended before it"
    run_stages
    show_result "$passed passed, $failed failed, $left_out not run"
    ! $is_rehearsal || show_result "That was a rehearsal: its speeds are the CPU's, and it says nothing about a GPU."
    [[ ! -f $BUILD/configure.log ]] || cp -- "$BUILD/configure.log" "$log_folder/cmake.log"
    [[ $log_folder == "${value[logs]}" ]] || write_output "${value[logs]}" tar -C "$BUILD" -cz logs
}
