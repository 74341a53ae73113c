# shellcheck shell=bash
# Usage: bash build_job.bash FOLDER COMMAND, with PLYLINE_NET and PLYLINE_ENGINE set.
#
# One run of --after-export. It is a process of its own so that it can end all that the command has started, even
# when the script is killed. Beside the engine it leaves a checksum of the engine's answers.

# shellcheck source-path=SCRIPTDIR
source "$(dirname -- "$0")/common.bash"
SCRIPT=--after-export
# Tenths of a second between SIGTERM and SIGKILL.
GRACE_NAPS=20

group=''

end_command() {
    local naps=0
    [[ -n $group ]] || return 0
    kill -TERM -- "-$group" 2>/dev/null || true
    while is_running "-$group" && ((naps++ < GRACE_NAPS)); do
        nap
    done
    kill -KILL -- "-$group" 2>/dev/null || true
    group=''
}

clean_up() {
    trap '' INT TERM HUP
    end_command
    end_children
}
trap clean_up EXIT

# The lock is on the folder itself, so that other climbs and experiments which build there wait too.
cd -- "$1"
exec 8<.
supervise flock 8

# A daemon that the command starts, such as a compiler's cache, must hold neither lock.
become setsid bash -e -o pipefail -c -- "$2" 8<&- 9>&- &
group=$!
status=0
wait "$group" || status=$?
end_command
exec 8<&-

cd -- "${PLYLINE_ENGINE%/*}"
if ((status != 0)); then
    last_words=$(tail -n 1 log | tr -d '\0')
    fail 1 "exit status $status${last_words:+, after: $last_words}"
fi
[[ -f $PLYLINE_ENGINE && -x $PLYLINE_ENGINE ]] || fail 1 "it left no program at \$PLYLINE_ENGINE"

# Behind a shell, the program's bytes are no part of the signature, which leaves its answers. An engine whose answers
# vary is known by its folder instead.
supervise match-run --signatures -engine name=built cmd=bash arg=-c "arg=exec ./${PLYLINE_ENGINE##*/}" "dir=$PWD" \
    nodes=1 >answers
