# shellcheck shell=bash
# What the scripts here share: where things are, messages, the lock, and children that end with the script.

set -euo pipefail

SCRIPT=${0##*/}
# Under cron the PATH is nearly empty.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
ROOT=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
# shellcheck disable=SC2034  # The scripts use it.
ENVIRONMENT=${PLYLINE_ENV:-$ROOT/.env}
BUILD=$ROOT/build
export PATH=$BUILD/bin:$PATH

say() {
    printf '%s: %s\n' "$SCRIPT" "$*" >&2
}

# fail STATUS MESSAGE...
fail() {
    say "error: ${*:2}"
    exit "$1"
}

# Prints the comment at the head of the script.
show_help() {
    sed -n '2,/^$/s/^# \{0,1\}//p' "$0"
}

# Children inherit the lock, so it is free only when the last of them has gone.
take_lock() {
    mkdir -p -- "$(dirname -- "$1")"
    exec 9>>"$1"
    flock --nonblock 9 || fail 1 "another copy is running: $1 is locked"
}

# For a background job or a stage of one: becomes the command, which gets SIGTERM if the script is killed.
become() {
    exec setpriv --pdeathsig TERM -- "$@"
}

# Runs a command while the script stays free to act on a signal.
supervise() {
    become "$@" &
    wait $!
}

# stop_children STATUS: gives each child the time to save its work. The children of a script ignore SIGINT
# unless they handle it themselves, so SIGTERM goes to all of them.
stop_children() {
    local children=()
    trap '' INT TERM HUP
    # jobs -p names only the first stage of a pipeline.
    mapfile -t children < <(jobs -l | sed -E 's/^(\[[0-9]+\][-+]?)? *([0-9]+) .*/\2/')
    kill -TERM "${children[@]}" 2>/dev/null || true
    wait
    exit "$1"
}
trap 'stop_children 129' HUP
trap 'stop_children 130' INT
trap 'stop_children 143' TERM

find_conda_tool() {
    local candidate
    for candidate in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda \
        ~/.local/bin/micromamba ~/micromamba/bin/micromamba ~/miniforge3/bin/mamba ~/miniconda3/bin/conda; do
        command -v -- "$candidate" && return
    done
    fail 2 "no conda tool found; install micromamba, mamba or conda, or point MAMBA_EXE at one"
}

# make_environment FILE FOLDER: does nothing if FOLDER was made from this FILE.
make_environment() {
    local file=$1 folder=$2 tool flags=()
    local stamp=$folder/.made-from.yml
    cmp -s -- "$file" "$stamp" && return
    tool=$(find_conda_tool)
    [[ ${tool##*/} == conda ]] || flags=(--yes)
    say "making the environment in $folder"
    # What an interrupted attempt left cannot be trusted.
    rm -rf -- "$folder"
    supervise "$tool" env create "${flags[@]}" --quiet --prefix "$folder" --file "$file" >&2 ||
        fail 1 "${tool##*/} could not make the environment of $file"
    cp -- "$file" "$stamp"
}
