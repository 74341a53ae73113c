# shellcheck shell=bash
# Checks what a script needs before it starts, so that one message names all that is missing.

missing=()

# need_program NAME PURPOSE
need_program() {
    type -P -- "$1" >/dev/null || missing+=("the program $1 ($2)")
}

need_basics() {
    need_program flock "from util-linux"
    need_program setpriv "from util-linux"
    need_program timeout "from coreutils"
    need_program awk "any version"
}

# need_files NAME...: each value of those flags.
need_files() {
    local files=() file name
    for name in "$@"; do
        add_values files "$name"
    done
    for file in "${files[@]}"; do
        [[ -r $file ]] || missing+=("the file $file")
    done
}

# find_engine VARIABLE PROGRAM: sets VARIABLE to its whole path. Debian keeps its engines in /usr/games.
find_engine() {
    local path
    if path=$(PATH=$PATH:/usr/games type -P -- "$2"); then
        printf -v "$1" %s "$(realpath -s -- "$path")"
    elif [[ " ${missing[*]} " != *" the engine $2 "* ]]; then
        missing+=("the engine $2")
    fi
}

report_missing() {
    local list
    ((${#missing[@]})) || return 0
    printf -v list '; %s' "${missing[@]}"
    fail 2 "missing: ${list:2}"
}
