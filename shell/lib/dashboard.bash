# shellcheck shell=bash
# Shows run-watch on the terminal while a script works. Messages then go to the log alone.

dashboard_process=''

# Whether the script is the job that the user's terminal is showing.
is_in_foreground() {
    local status fields
    [[ -t 0 && -t 1 && -t 2 && ${TERM:-dumb} != dumb ]] || return 1
    status=$(</proc/$$/stat)
    read -ra fields <<<"${status##*) }"
    # Its process group, and the terminal's.
    [[ ${fields[2]} == "${fields[5]}" ]]
}

open_dashboard() {
    is_in_foreground && type -P run-watch >/dev/null || return 0
    become run-watch "$1" </dev/tty &
    dashboard_process=$!
    is_screen_taken=true
}

tend_dashboard() {
    $is_screen_taken && ! is_running "$dashboard_process" || return 0
    is_screen_taken=false
    say "the dashboard is closed and the work goes on; Ctrl-C saves and stops it"
}
