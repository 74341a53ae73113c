# shellcheck shell=bash
# The steps that easy-train and climb share: train, play and rank, and what to say when one fails.

# Both engines must agree on a loss, since a young net's scores mean little.
ADJUDICATION=(-resign movecount=3 score=700 twosided=true -draw movenumber=34 movecount=8 score=10 -maxmoves 200)
# More than any ranking has, to make ordo-rank --next list them all.
ALL_PLAYERS=1000000

# The script's own choices for batch-stream and train-step. The user's additional arguments come after these.
stream_flags=()
train_flags=()
# Of the batch-stream that was started last.
stream_arguments=()
# The descriptor from which each of the tools' logs is read, and the warnings that have been shown.
declare -A log_readers=() is_warned=()

# choose_stream SEED DATA...: sets stream_arguments.
choose_stream() {
    stream_arguments=("${stream_flags[@]}")
    pass_flags stream_arguments config validation-share
    add_values stream_arguments additional-stream-arg
    stream_arguments+=(--net "${flag[swept-net]:-${flag[net]}}" --batch-size "${flag[batch-size]}" --seed "$1" -- "${@:2}")
}

# start_plan SEED DATA...: in the background. It prints, as JSON, how long a run on that data should be.
start_plan() {
    choose_stream "$@"
    become batch-stream --plan "${stream_arguments[@]}" &
}

# start_training RUN SEED DATA... -- FLAG...: in the background. No argument of the user's can undo a FLAG.
start_training() {
    local run=$1 seed=$2 data=() train=("${train_flags[@]}")
    shift 2
    while [[ $1 != -- ]]; do
        data+=("$1")
        shift
    done
    choose_stream "$seed" "${data[@]}"
    pass_flags train config
    # The script keeps the time. A trainer that stopped by a recipe's max-time would seem to have failed, or finished.
    ! is_given config || train+=(--max-time 3650d)
    add_values train additional-training-arg
    become batch-stream "${stream_arguments[@]}" |
        become train-step "${train[@]}" --net "${flag[swept-net]:-${flag[net]}}" --batch-size "${flag[batch-size]}" \
            --seed "$seed" --listen=false --run "$run" "${@:2}" &
}

# start_match PGN ARGUMENT...: in the background. The same arguments continue the match in PGN.
start_match() {
    local additional=()
    add_values additional additional-testing-arg
    become match-run "${ADJUDICATION[@]}" "${@:2}" "${additional[@]}" -pgnout "file=$1" &
}

# keep_last_match PGN: match-run starts again below the old games once an engine or a setting has changed. Those
# would count beside the new ones, from the same openings.
keep_last_match() {
    local matches
    # A match is its tag's version, fingerprint and seed.
    mapfile -t matches < <(grep -a '^\[MatchRun ' -- "$1" | cut -d ' ' -f 1-4 | uniq)
    ((${#matches[@]} > 1)) || return 0
    # shellcheck disable=SC2016,SC2094  # It is for awk, and the file is replaced at the end.
    write_output "$1" awk -v tag="${matches[-1]} " '
        /^\[Event "/ { game = ""; is_kept = 0 }
        is_kept { print; next }
        { game = game $0 "\n" }
        index($0, tag) == 1 { printf "%s", game; is_kept = 1 }' <"$1"
    say "$1: the match began again with other engines or settings, so its earlier games are dropped"
}

# signatures_in PGN...: prints a line for each player, with its name, a tab and its signature.
signatures_in() {
    cat -- "$@" | awk -F '"' '
        /^\[(White|Black) / { name[substr($1, 2, 5)] = $2 }
        /^\[(White|Black)Signature / { line = name[substr($1, 2, 5)] "\t" $2; if (!seen[line]++) print line }'
}

# Whether no name has two signatures, in such lines on standard input.
has_one_player_a_name() {
    [[ -z $(LC_ALL=C sort -u | cut -f 1 | LC_ALL=C uniq -d) ]]
}

# rank_games ANCHOR ARGUMENT...: run it in a subshell, or as a job.
rank_games() {
    become ordo-rank --quiet --average 0 --anchor "$1" --draw-auto --simulations 200 --cpus 1 "${@:2}"
}

# follow_log LOG: show_warnings is to read what it gains from now on.
follow_log() {
    local reader
    [[ -z ${log_readers[$1]:-} ]] || return 0
    : >>"$1"
    exec {reader}<"$1"
    cat <&"$reader" >/dev/null
    log_readers[$1]=$reader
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

# Prints the size of a log, from which explain_failure is to read it.
log_mark() {
    stat -c %s -- "$1" 2>/dev/null || echo 0
}

# explain_failure STATUS LOG MARK: prints the cause in a line.
explain_failure() {
    local news
    news=$(tail -c "+$(($3 + 1))" -- "$2" | tr -d '\0')
    if [[ ${news,,} == *'out of memory'* ]]; then
        echo "out of memory; try a smaller batch or net, or fewer runs"
    elif (($1 == 137)); then
        echo "killed by SIGKILL, as happens when the machine is out of memory"
    elif [[ $news == *': error: '* ]]; then
        grep -a -m 1 ': error: ' <<<"$news" | sed 's/: error: /: /'
    elif (($1 > 128)); then
        echo "ended by SIG$(kill -l "$1")"
    else
        echo "exit status $1"
    fi
}

# is_wrong_flag STATUS CAUSE. A pipeline has its trainer's status, so a stream that failed is asked again for its own.
is_wrong_flag() {
    local status=$1
    if ((status != 2)) && [[ $2 == batch-stream:* ]]; then
        supervise batch-stream --batches 0 "${stream_arguments[@]}" &>/dev/null || status=$?
    fi
    ((status == 2))
}

# check_stage STATUS STAGE: ends the script if the stage has failed. Its messages are in $log, from $mark on.
# shellcheck disable=SC2154  # The script sets log.
check_stage() {
    local status=$1 cause
    show_warnings
    if ((status != 0)); then
        cause=$(explain_failure "$status" "$log" "$mark")
        is_wrong_flag "$status" "$cause" && status=2 || status=1
        fail "$status" "$2 failed: $cause"
    fi
    mark=$(log_mark "$log")
}
