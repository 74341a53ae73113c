# shellcheck shell=bash
# shellcheck disable=SC2154  # The script sets progress and data_share.
# distil: how far it has come, and how it divides the time that is left. All times are milliseconds on its own
# clock, which runs only while a call makes the net.

TICK=2000
# A stage is given no less, or it would do nothing but start.
SHORTEST_STAGE=100
# Nor is a round worth starting for less than this beside its margin, or for less than this part of the time.
SHORTEST_ROUND=1000
SMALLEST_ROUND_PART=50

stage=new round=0 used=0 round_start=0 data_end=0 margin=0 spare_bytes=0 positions=0 finished_total=0

# Sets now. Unlike the time of day, it is never put forward or back.
read_uptime() {
    IFS=' ' read -r now _ </proc/uptime
    now=$((10#${now/./} * 10))
}

start_clock() {
    read_uptime
    last_read=$now last_saved=$now
}

is_clock_running() {
    [[ $stage != finished ]]
}

read_clock() {
    read_uptime
    ! is_clock_running || used=$((used + now - last_read))
    last_read=$now
}

as_seconds() {
    printf '%d.%03d\n' $(($1 / 1000)) $(($1 % 1000))
}

# in_thousandths NUMBER
in_thousandths() {
    LC_ALL=C awk -v number="$1" 'BEGIN { printf "%.0f\n", number * 1000 }'
}

read_progress() {
    total=$((${flag[max-time]} * 1000))
    [[ -f $progress ]] || return 0
    ask answer read-progress "$progress"
    stage=${answer[stage]} round=${answer[round]} used=${answer[used]} round_start=${answer[round_start]}
    data_end=${answer[data_end]} margin=${answer[margin]} spare_bytes=${answer[spare_bytes]}
    positions=${answer[positions]} finished_total=${answer[total]}
}

save_progress() {
    read_clock
    last_saved=$now
    ask answer write-progress "$progress" stage "$stage" round "$round" used "$used" round_start "$round_start" \
        data_end "$data_end" margin "$margin" spare_bytes "$spare_bytes" positions "$positions" total "$finished_total"
}

# So that the time before a kill counts.
tick() {
    read_clock
    [[ ! -f $progress ]] || ! is_clock_running || ((now - last_saved < TICK)) || save_progress
}

# set_margin TIME: given how long it took to train for one step and export. A long run's file is slower to start on.
set_margin() {
    margin=$(($1 * 3 / 2 + 1000 + total / 1000 + (total < 200000 ? total / 100 : 2000)))
}

# begin_stage NAME
begin_stage() {
    read_clock
    stage=$1
    case $stage in
        data) round=$((round + 1)) round_start=$used ;;
        training) data_end=$used ;;
        export) finished_total=$total ;;
    esac
    save_progress
}

# allow_until TIME: sets allowed.
allow_until() {
    allowed=$(($1 - used > SHORTEST_STAGE ? $1 - used : SHORTEST_STAGE))
}

# Sets allowed as if this were the last round. A full file ends it sooner.
plan_data() {
    read_clock
    allow_until $((round_start + (total - margin - round_start) * data_share / 1000))
}

# Sets allowed, is_last_round, and training_left, which is for this round and all later ones.
plan_training() {
    local end=$((total - margin)) later
    read_clock
    allow_until $((round_start + (data_end - round_start) * 1000 / data_share))
    later=$((end - used - allowed))
    if ((later < margin + SHORTEST_ROUND || later < total / SMALLEST_ROUND_PART)); then
        allow_until $end
        is_last_round=true training_left=$allowed
    else
        is_last_round=false training_left=$((allowed + later * (1000 - data_share) / 1000))
    fi
}
