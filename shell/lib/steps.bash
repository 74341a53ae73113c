# shellcheck shell=bash
# The steps that easy-train, climb and distil share: train and play, and what to say when one fails.

# Both engines must agree on a loss, since a young net's scores mean little.
ADJUDICATION=(-resign movecount=3 score=700 twosided=true -draw movenumber=34 movecount=8 score=10 -maxmoves 200)

# The script's own choices for batch-stream and train-step. The user's additional arguments come after these.
stream_flags=()
train_flags=()
# Of the stream that was chosen last, and those of them that its trainer needs too.
stream_arguments=() shared_arguments=()
# For each of the tools' logs, the descriptor from which it is read and its mark. And the warnings that have been shown.
declare -A log_readers=() log_marks=() is_warned=()

# choose_stream SEED NAME FILE...: on the values of the flag NAME, if any, and those files.
choose_stream() {
    stream_arguments=("${stream_flags[@]}")
    pass_flags stream_arguments config validation-share
    add_values stream_arguments additional-stream-arg
    shared_arguments=(--net "${flag[swept-net]:-${flag[net]}}" --batch-size "${flag[batch-size]}" --seed "$1")
    stream_arguments+=("${shared_arguments[@]}" --)
    add_values stream_arguments "$2"
    stream_arguments+=("${@:3}")
}

# start_training RUN FLAG...: on the chosen stream, in the background. No argument of the user's can undo a FLAG.
start_training() {
    local train=("${train_flags[@]}")
    pass_flags train config
    add_values train trainer-forgets --forget=
    # The script keeps the time. A trainer that stopped by a recipe's max-time would seem to have failed, or finished.
    ! is_given config || train+=(--max-time 3650d)
    add_values train additional-training-arg
    become batch-stream "${stream_arguments[@]}" |
        become train-step "${train[@]}" "${shared_arguments[@]}" --listen=false --run "$@" &
}

# start_match PGN ARGUMENT...: in the background. The same arguments continue the match in PGN.
start_match() {
    local additional=()
    add_values additional additional-testing-arg
    become match-run "${ADJUDICATION[@]}" "${@:2}" "${additional[@]}" -pgnout "file=$1" &
}

# follow_log LOG: show_warnings is to read what it gains from now on.
follow_log() {
    local reader
    [[ -z ${log_readers[$1]:-} ]] || return 0
    : >>"$1"
    exec {reader}<"$1"
    cat <&"$reader" >/dev/null
    log_readers[$1]=$reader
    mark_log "$1"
}

# unfollow_log LOG
unfollow_log() {
    local reader=${log_readers[$1]}
    show_warnings
    exec {reader}<&-
    unset 'log_readers[$1]'
}

# Passes on each of the tools' warnings once. Under a dashboard they wait until it has closed.
show_warnings() {
    local reader line
    ! $is_screen_taken || return 0
    for reader in "${log_readers[@]}"; do
        while IFS= read -r -u "$reader" line; do
            [[ $line == +([-a-z])': warning: '* && -z ${is_warned[$line]:-} ]] || continue
            is_warned[$line]=true
            say "warning: ${line/: warning: /: }"
        done
    done
}

# mark_log LOG: explain_failure is to read what it gains from now on.
mark_log() {
    log_marks[$1]=$(stat -c %s -- "$1" 2>/dev/null || echo 0)
}

# explain_failure STATUS LOG: prints the cause in a line, for people.
explain_failure() {
    local errors
    errors=$(tail -c "+$((${log_marks[$2]:-0} + 1))" -- "$2" | tr -d '\0' | sed -n 's/: error: /: /p')
    if (($1 == 137)); then
        echo "killed by SIGKILL, as happens when the machine is out of memory"
    elif [[ -n $errors ]]; then
        printf '%s\n' "${errors%%$'\n'*}"
    elif (($1 > 128)); then
        echo "ended by SIG$(kill -l "$1")"
    else
        echo "exit status $1"
    fi
}

# is_wrong_flag STATUS. A pipeline has its trainer's status, so the stream is asked again for its own.
is_wrong_flag() {
    local status=$1
    ((status != 1 || ${#stream_arguments[@]} == 0)) ||
        supervise batch-stream --batches 0 "${stream_arguments[@]}" &>/dev/null || status=$?
    ((status == 2))
}

# Waits for the job just started, and returns its status. Meanwhile it calls the script's own tick, if there is one.
await_job() {
    local process=$!
    while is_running $process; do
        ! declare -F tick >/dev/null || tick
        show_warnings
        nap
    done
    show_warnings
    wait $process
}

# fail_stage STATUS STAGE: ends the script. The stage's messages are in $log.
# shellcheck disable=SC2154  # The script sets log.
fail_stage() {
    cause="$2 failed: $(explain_failure "$1" "$log")"
    if is_wrong_flag "$1"; then fail 2 "$cause"; else fail 1 "$cause"; fi
}

# finish STAGE: waits for the job just started, which must succeed.
finish() {
    await_job || fail_stage $? "$1"
    mark_log "$log"
}
