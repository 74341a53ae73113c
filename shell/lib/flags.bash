# shellcheck shell=bash
# A script's command line. tools/commands/ describes its flags, and script-flags parses them.

# shellcheck source-path=SCRIPTDIR
source "$ROOT/shell/lib/needs.bash"
source "$ROOT/shell/lib/records.bash"

# The last value of each flag that has one, by its main name. Counts are digits, times are seconds, and
# booleans are true or false.
declare -A flag=()
# Every name and value in turn, for the flags that repeat.
flag_words=()
# What script-flags is asked with.
script_arguments=()
recall_arguments=()
# Where keep_flags has put them.
flags_file=''

build_tools_if_missing() {
    local tool
    for tool in script-flags batch-stream train-step ckpt-export chunk-convert chunk-gen net-uci match-run ordo-rank; do
        if ! type -P "$tool" >/dev/null; then
            supervise "$ROOT/shell/setup" tools manual
            return
        fi
    done
}

parse_flags() {
    mapfile -d '' flag_words < <(script-flags "${recall_arguments[@]}" "$SCRIPT" "${script_arguments[@]}")
    wait $! || exit
    index_flags
}

index_flags() {
    local index
    flag=()
    for ((index = 0; index < ${#flag_words[@]}; index += 2)); do
        flag[${flag_words[index]}]=${flag_words[index + 1]}
    done
    is_quiet=${flag[quiet]}
}

read_flags() {
    local word
    for word in "$@"; do
        [[ $word == -h || $word == --help || $word == --version ]] || continue
        if type -P script-flags >/dev/null; then
            exec script-flags "$SCRIPT" "$word"
        fi
        show_help
        echo "The tools are not built yet. man/$SCRIPT.1.md lists the flags."
        exit
    done
    build_tools_if_missing
    need_basics
    script_arguments=("$@")
    parse_flags
    # It has given its warnings.
    recall_arguments=(--recall '')
}

is_given() {
    [[ -n ${flag[$1]:-} ]]
}

is_on() {
    [[ ${flag[$1]:-} == true ]]
}

# default_flags NAME VALUE...: for flags whose default depends on another flag, or on the data. It follows recall_flags.
default_flags() {
    while (($#)); do
        is_given "$1" || script_arguments=("--$1=$2" "${script_arguments[@]}")
        shift 2
    done
    parse_flags
}

# assume_flags NAME VALUE...: the same, but they stay out of the record, which has what the user gave. It comes last.
assume_flags() {
    while (($#)); do
        is_given "$1" || flag_words+=("$1" "$2")
        shift 2
    done
    index_flags
}

# add_values ARRAY NAME [PREFIX]: appends each value of the flag NAME, behind PREFIX.
add_values() {
    local -n values_=$1
    local index
    for ((index = 0; index < ${#flag_words[@]}; index += 2)); do
        [[ ${flag_words[index]} != "$2" ]] || values_+=("${3:-}${flag_words[index + 1]}")
    done
}

# pass_flags ARRAY NAME...: appends --NAME=VALUE for each value of those flags.
pass_flags() {
    local name
    for name in "${@:2}"; do
        add_values "$1" "$name" "--$name="
    done
}

# recall_flags FILE: each flag that is left out gets the value that keep_flags has put there, if the file exists.
recall_flags() {
    [[ -f $1 ]] || return 0
    recall_arguments=(--recall "$1")
    parse_flags
}

# refuse_changes NAME...: of these flags, from their recalled values.
refuse_changes() {
    local name
    for name in "$@"; do
        ! is_given "earlier-$name" ||
            fail 2 "--$name cannot change from ${flag[earlier-$name]} to ${flag[$name]:-none} once there are nets;" \
                "leave it out, or start in another folder"
    done
}

# keep_flags FILE: for the next call. It says which have changed, and which come from the last call.
keep_flags() {
    local changes=() change recalled=()
    add_values changes change
    for change in "${changes[@]}"; do
        say "changed $change"
    done
    add_values recalled recalled --
    ((${#recalled[@]} == 0)) || say "as before, and in $1: ${recalled[*]}"
    printf %s "${flag[record]}" | write_file "$1"
    flags_file=$1
}

# flags_like PATTERN RECORD: prints its lines for the flags whose names match.
flags_like() {
    local line
    while IFS= read -r line; do
        # shellcheck disable=SC2053  # It is a pattern.
        [[ $line != *' = '* || ${line%% = *} != $1 ]] || printf '%s\n' "$line"
    done <<<"$2"
}

# take_back_flags PATTERN: undoes keep_flags for those, so that a flag that a tool has refused is not recalled.
take_back_flags() {
    local lines
    [[ -n $flags_file ]] || return 0
    lines=$(flags_like "$1" "${flag[earlier-record]:-}" && flags_like "!($1)" "${flag[record]}")
    if [[ -n $lines ]]; then
        write_file "$flags_file" <<<"${flag[record]%%$'\n'*}"$'\n'"$lines"
    else
        rm -f -- "$flags_file"
    fi
}

# has_changed PATTERN: whether a flag whose name matches differs from its recalled value. How far self-play's
# actors may run ahead is a matter of the machine.
has_changed() {
    is_given earlier-record && [[ $(flags_like "$1" "${flag[earlier-record]}" | sed '/ = --num-buffers=/d') != \
        "$(flags_like "$1" "${flag[record]}" | sed '/ = --num-buffers=/d')" ]]
}

# is_same_training FILE PATTERN: whether that record exists, and the command changes none of the flags that match.
is_same_training() {
    local verdict
    [[ -f $1 ]] || return 1
    verdict=$(recall_flags "$1" && { has_changed "$2" || echo same; }) || exit
    [[ $verdict == same ]]
}
