# shellcheck shell=bash
# easy-train: the players of its games. A ranking has one baseline and one set of limits, so once a name stands
# for another player, the games so far are set aside and the nets are played again.

PLAYER_FLAGS='@(engine*|after-export|baseline-net|net-option|network-testing-@(nodes|time|hash)*|additional-testing-arg)'

# The nets that played in earlier calls, until this one has asked their engines.
declare -A unconfirmed=()

# net_option ENGINE NET: prints its name. Of the engines that take a Leela net, only net-uci does not follow lc0.
net_option() {
    local name=EvalFile
    [[ $2 != *.pb.gz || ${1##*/} == net-uci ]] || name=WeightsFile
    printf '%s\n' "${flag[net-option]:-$name}"
}

# Sets players to match-run's arguments for master and these nets. -each would override an engine's own options.
line_up() {
    local net each=("nodes=${flag[network-testing-nodes-per-move]:-$default_nodes}")
    if is_given network-testing-time-per-game && ! is_given network-testing-nodes-per-move; then
        each=("tc=${flag[network-testing-time-per-game]}+${flag[network-testing-time-increment-per-move]}")
    fi
    ((${flag[network-testing-hash-mb]} == 0)) || each+=("option.Hash=${flag[network-testing-hash-mb]}")
    players=(-engine name=master "cmd=$base_engine" "${each[@]}")
    add_values players engine-base-option option.
    if is_given baseline-net; then
        net=$(realpath -s -- "${flag[baseline-net]}")
        players+=("option.$(net_option "$base_engine" "$net")=$net")
    fi
    for net in "$@"; do
        players+=(-engine "name=$net" "${each[@]}")
        add_engine players "$training/$net" "$test_engine" "$(net_option "$test_engine" "$net")"
        add_values players engine-test-option option.
    done
}

# Asks the engines whether they and master are still the same. Fails if they do not start.
confirm_players() {
    local net nets=() status=0 signatures=$experiment/logging/players.tsv
    for net in "${!unconfirmed[@]}"; do
        if [[ ! -f $training/$net ]] || needs_build "$training/$net"; then continue; fi
        nets+=("$net")
        unset 'unconfirmed[$net]'
    done
    ((${#nets[@]})) || return 0
    line_up "${nets[@]}"
    mark_log "$match_log"
    start_match - "${players[@]}" --signatures >"$signatures" 2>>"$match_log"
    wait $! || status=$?
    ((status != 2)) || fail 2 "$(explain_failure $status "$match_log")"
    if ((status != 0)); then
        give_up_testing "$(explain_failure $status "$match_log")"
        return 1
    fi
    ask answer check-players "$training" signatures "$(<"$signatures")"
}
