# shellcheck shell=bash
# easy-train: plays the nets against master in rounds. script-flags plans the rounds, records them and ranks the nets.

# What script-flags plan-round has answered, and for which nets.
declare -A round=() is_unrated=()
planned_for='?'
match_process=''
tester_restarts=0
is_testing=false
stage='' idle_stage=inactive

# While the CPU trains, the games get a quarter of it.
tester_threads=${flag[network-testing-threads]:-$((CORES < 4 ? 1 : CORES / 4))}
# Crashes and repeated games are not rated. A net has a result if nine tenths of its games remain.
fewest_rated_games=$(((9 * flag[network-testing-games-per-net] + 9) / 10))

set_stage() {
    [[ $1 != "$stage" ]] || return 0
    stage=$1
    # Only watchers read it.
    printf '%s\n' "$stage" 2>/dev/null >"$training/stage.part" || return 0
    mv -f -- "$training/stage.part" "$training/stage"
}

give_up_testing() {
    is_testing=false idle_stage="failed: $1"
    report_failure "testing failed: $1"
}

start_tester() {
    is_on do-network-testing || return 0
    is_testing=true idle_stage='waiting for a net'
    is_given network-testing-book || openings=(random=8)
    add_book network-testing-book "${flag[workspace-path]}/books"
    # Games of plyline 0.1.0 have no signatures, so for them only the flags of the last call can tell.
    ! has_changed "$PLAYER_FLAGS" || ask answer check-players "$training" flags-changed true
    ask unconfirmed count-games "$training"
}

# Follows each match, and each change in the nets that can play. A sweep gives all its nets the same games.
plan_round() {
    local net nets=() least=${flag[network-testing-games-per-net]}
    local most=${flag[network-testing-max-games]:-$((5 * least))}
    for net in "$training"/$NET_FILES; do
        needs_build "$net" || nets+=(net "${net#"$training"/}")
    done
    [[ ${nets[*]} != "$planned_for" ]] && confirm_players || return 0
    planned_for=${nets[*]}
    ! is_sweep || most=$least
    set_stage ranking
    ask games_of count-games "$training"
    if ! try_to round plan-round "$training" "${nets[@]}" least "$least" most "$most" rated "$fewest_rated_games" \
        round "${flag[network-testing-games-per-round]:-$((20 * tester_threads))}" \
        explore "${flag[network-testing-explore-factor]}" keep "${flag[keep-best-nets]}"; then
        give_up_testing "$cause"
        return
    fi
    for net in ${round[unrated]}; do
        ${is_unrated[$net]:-false} || report_failure "$net has no result from its ${games_of[$net]} games:" \
            "too many were forfeited (see $match_log) or repeat for want of openings"
        is_unrated[$net]=true
    done
    for net in ${round[pruned]}; do
        rm -rf -- "$(checkpoint_of "$training/$net")" "$training/${net:?}"{,.shape,.build}
        say "pruned $net"
    done
    [[ -z ${round[nets]} ]] || play_round
}

# One seed orders all the openings, and each round goes on where the last one ended.
play_round() {
    local nets threads=$tester_threads
    read -ra nets <<<"${round[nets]}"
    line_up "${nets[@]}"
    is_given network-testing-threads || is_training || threads=$CORES
    round_title="round ${round[round]}: ${round[games]} games each for ${round[nets]}"
    mark_log "$match_log"
    start_match "$training/out_temp.pgn" "${players[@]}" -gauntlet -rounds $((round[games] / 2)) \
        -openings "${openings[@]}" "start=${round[opening]}" -srand "${flag[seed]}" -concurrency "$threads" \
        --quiet >>"$match_log" 2>&1
    match_process=$!
}

finish_match() {
    local status=0 cause='the engines or nets change from round to round'
    wait "$match_process" || status=$?
    match_process='' planned_for='?'
    ((status != 0)) || ask answer close-round "$training"
    ((status == 0)) || cause=$(explain_failure $status "$match_log")
    if ((status == 0)) && ${answer[counts]}; then
        say "$round_title"
    elif ((status == 2)); then
        fail 2 "round ${round[round]}: $cause"
    elif ((++tester_restarts > flag[max-restarts])); then
        give_up_testing "$cause"
    elif ((status != 0)); then
        say "round ${round[round]} crashed: $cause; restart $tester_restarts of ${flag[max-restarts]}"
    fi
}

is_playing() {
    [[ -n $match_process ]]
}

tend_tester() {
    ! is_playing || is_running "$match_process" || finish_match
    is_playing || ! $is_testing || plan_round
    if is_playing; then set_stage "playing $round_title"; else set_stage "$idle_stage"; fi
}
