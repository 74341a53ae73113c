# shellcheck shell=bash
# What the scripts ask of script-flags about their folders. script-flags(1) lists its actions.

declare -A answer=()

# try_to ARRAY ACTION ARGUMENT...: fills that associative array with the answer. If it fails, it sets cause.
try_to() {
    local -n answer_=$1
    local output name value
    answer_=()
    if ! output=$(become script-flags "${@:2}" 2>&1); then
        cause=${output##*: error: }
        return 1
    fi
    while read -r name value && [[ -n $name ]]; do
        if [[ $name == script-flags: ]]; then say "$value"; else answer_["$name"]=$value; fi
    done <<<"$output"
}

# The same, but a failure ends the script.
ask() {
    try_to "$@" || fail 1 "$cause"
}

# json_value KEY: of each line on standard input that has one.
json_value() {
    script-flags json-value "$1"
}

# has_checkpoint RUN...: whether any has.
has_checkpoint() {
    local run checkpoints=()
    for run in "$@"; do
        checkpoints=("$run"/checkpoints/step-*.safetensors)
        [[ ! -f ${checkpoints[0]:-} ]] || return 0
    done
    return 1
}

# has_saved RUN...: whether any had a checkpoint when its trainer last ended.
has_saved() {
    [[ -n $(cat -- /dev/null "${@/%//outcome}" 2>/dev/null | json_value saved_step) ]]
}
