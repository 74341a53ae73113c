# shellcheck shell=bash
# What the scripts here share: where things are, messages, the lock, and children that end with the script.

set -euo pipefail

# Under cron the PATH is nearly empty.
PATH=${PATH:+$PATH:}/usr/local/bin:/usr/bin:/bin
# The user may have linked to it under another name.
SCRIPT=$(basename -- "$(readlink -f -- "$0")")
ROOT=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../.." && pwd)
# shellcheck disable=SC2034  # The scripts use it.
ENVIRONMENT=${PLYLINE_ENV:-$ROOT/.env}
BUILD=${PLYLINE_BUILD:-$ROOT/build}
export PATH=$BUILD/bin:$PATH
# A script's tools are no ranks of a data-parallel run, even if srun or mpirun started the script.
export WORLD_SIZE=1

# A script may set these: a file that gets every message, and whether stderr gets errors only, or nothing.
log_file=''
is_quiet=false
is_screen_taken=false

# A message that cannot be written stops nothing.
log() {
    [[ -z $log_file ]] || printf '%(%F %T)T %s\n' -1 "$*" 2>/dev/null >>"$log_file" || true
}

# In a subshell, which takes the SIGPIPE.
show_line() {
    (printf '%s\n' "$*" >&2) || true
}

say() {
    log "$*"
    $is_quiet || $is_screen_taken || show_line "$SCRIPT: $*"
}

complain() {
    $is_screen_taken || show_line "$SCRIPT: error: $*"
    log "error: $*"
}

# fail STATUS MESSAGE...
fail() {
    end_children
    complain "${*:2}"
    exit "$1"
}

# Prints the comment at the head of the script.
show_help() {
    sed -n '2,/^$/s/^# \{0,1\}//p' "$0"
}

# write_output FILE COMMAND...: what it prints becomes FILE, which is whole or as it was, even after a power cut.
write_output() {
    local cause
    if ! cause=$({ "${@:2}" >"$1.part"; } 2>&1) || [[ -n $cause ]]; then
        rm -f -- "$1.part" 2>/dev/null || true
        fail 1 "$1: cannot write: ${cause##*: }"
    fi
    put_in_place "$1"
}

# write_file FILE: the same for standard input.
write_file() {
    write_output "$1" cat
}

# put_in_place FILE: the finished FILE.part becomes FILE.
put_in_place() {
    sync -- "$1.part"
    mv -f -- "$1.part" "$1"
}

# write_number FILE HEADER NUMBER: keeps an integer, below a line that gives the file's format.
write_number() {
    write_file "$1" <<<"$2"$'\n'"$3"
}

# read_number FILE HEADER: prints that number. Fails if the file holds anything else.
read_number() {
    [[ $(<"$1") =~ ^"$2"$'\n'(0|[1-9][0-9]{0,17})$ ]] && echo "${BASH_REMATCH[1]}"
}

# Children inherit the lock, so it is free only when the last of them has gone. No other user can take it.
take_lock() {
    local folder cause
    folder=$(dirname -- "$1")
    [[ -d $folder || ! -e $folder ]] || fail 2 "$folder: not a folder"
    cause=$({ mkdir -p -- "$folder" && umask 077 && true >>"$1"; } 2>&1) || fail 1 "$1: cannot write: ${cause##*: }"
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

# For a command that may leave children of its own. timeout passes SIGTERM on to them all, and 0 is no limit.
supervise_group() {
    supervise timeout 0 "$@"
}

is_running() {
    kill -0 -- "$1" 2>/dev/null
}

nap() {
    sleep 0.1 9>&-
}

# Gives each child the time to save its work. The children of a script ignore SIGINT unless they handle it
# themselves, so SIGTERM goes to all of them.
end_children() {
    local children=()
    ((BASHPID == $$)) || return 0
    trap '' INT TERM HUP
    # jobs -p names only the first stage of a pipeline.
    mapfile -t children < <(jobs -rl | sed -nE 's/^(\[[0-9]+\][-+]?)? *([0-9]+) .*/\2/p')
    # One that is paused could not act on it. SIGCONT goes first, since it hangs LeakSanitizer's check at exit.
    kill -CONT "${children[@]}" 2>/dev/null || true
    kill -TERM "${children[@]}" 2>/dev/null || true
    wait 2>/dev/null
    is_screen_taken=false
}
trap end_children EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM
