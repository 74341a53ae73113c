# shellcheck shell=bash
# --after-export: for an engine that embeds its net, the user's command makes a program of each net.
#
# The folder NET.build has the engine, the command's log, and last of all a stamp. That has checksums of the command,
# of the net, and of the engine's answers.

STAMP_HEADER='# plyline engine, format 1'

# By the net's path: whether its engine is that of today's command, once that is known.
declare -A has_engine_of=()

# A command that is recalled must run where it did at first. It follows recall_flags.
choose_build_folder() {
    is_given after-export || return 0
    default_flags after-export-dir "$PWD"
    [[ -d ${flag[after-export-dir]} ]] || missing+=("the folder ${flag[after-export-dir]}")
    need_program setsid "from util-linux"
}

engine_of() {
    printf '%s\n' "$1.build/engine"
}

# sources_of NET: prints the first two fields of its stamp.
sources_of() {
    printf '%s\t%s\n' "$(cksum <<<"${flag[after-export]}")" "$(cksum <"$1")"
}

# needs_build NET
needs_build() {
    is_given after-export || return 1
    if [[ -z ${has_engine_of[$1]:-} ]]; then
        has_engine_of[$1]=false
        if [[ -f $1.build/stamp && -x $(engine_of "$1") ]]; then
            [[ $(<"$1.build/stamp") != "$STAMP_HEADER"$'\n'"$(sources_of "$1")"$'\t'* ]] || has_engine_of[$1]=true
        fi
    fi
    ! ${has_engine_of[$1]}
}

# add_engine ARRAY NET PROGRAM OPTION: match-run's keys for that net: its own engine, or else PROGRAM and its OPTION.
add_engine() {
    local -n keys_=$1
    if is_given after-export; then
        keys_+=("cmd=$(engine_of "$2")")
    else
        keys_+=("cmd=$3" "option.$4=$2")
    fi
}

# start_build NET: in the background.
start_build() {
    rm -rf -- "$1.build"
    mkdir -- "$1.build"
    PLYLINE_NET=$1 PLYLINE_ENGINE=$(engine_of "$1") \
        become bash "$ROOT/shell/lib/build_job.bash" "${flag[after-export-dir]}" "${flag[after-export]}" \
        </dev/null >"$1.build/log" 2>&1 &
}

# is_deaf_command SOURCES ANSWERS STAMP...: whether the command has made engines of other nets, and all answer so.
# Two nets may happen to answer alike, so a command that has once told nets apart is trusted.
is_deaf_command() {
    local stamp command net answers is_deaf=false
    for stamp in "${@:3}"; do
        IFS=$'\t' read -r command net answers < <(tail -n 1 -- "$stamp")
        [[ $command == "${1%$'\t'*}" && $net != "${1#*$'\t'}" ]] || continue
        [[ $answers == "$2" ]] || return 1
        is_deaf=true
    done
    $is_deaf
}

# finish_build NET STATUS STAMP...: given its job's status and the other nets' stamps. If it fails, it sets cause.
finish_build() {
    local log=$1.build/log sources answers
    if (($2 != 0)); then
        cause="$(explain_failure "$2" "$log"); see $log"
        return 1
    fi
    sources=$(sources_of "$1")
    answers=$(cut -f 2 -- "$1.build/answers")
    rm -- "$1.build/answers"
    if is_deaf_command "$sources" "$answers" "${@:3}"; then
        rm -- "${@:3}"
        cause="its engine scores exactly as that of another net, so the command does not embed \$PLYLINE_NET;"
        cause+=" does it need make -B?"
        return 1
    fi
    write_file "$1.build/stamp" <<<"$STAMP_HEADER"$'\n'"$sources"$'\t'"$answers"
    has_engine_of[$1]=true
}
