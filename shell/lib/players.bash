# shellcheck shell=bash
# easy-train: the players of its games. A ranking has one baseline and one set of limits, so once a name stands
# for another player, the games so far are set aside and the nets are played again.

PLAYER_FLAGS='@(engine*|after-export|baseline-net|net-option|network-testing-@(nodes|time|hash)*|additional-testing-arg)'

# The names that this invocation has found to be the players that they were in out.pgn.
declare -A is_confirmed=()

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

# out.pgn goes last, so that after a kill the change is found again.
set_games_aside() {
    local old=1 file
    while [[ -e $training/earlier_$old/out.pgn ]]; do
        ((++old))
    done
    mkdir -p -- "$training/earlier_$old"
    rm -f -- "$training/rounds.tsv.next" "$training/out_temp.pgn"
    for file in ordo.out rounds.tsv out.pgn; do
        [[ ! -f $training/$file ]] || mv -f -- "$training/$file" "$training/earlier_$old"
    done
    say "an engine, a net or a limit has changed, so the nets are played again;" \
        "the games so far are now in $training/earlier_$old"
    by_promise=() is_unrated=() is_confirmed=()
    read_rounds
}

# Games of plyline 0.1.0 have no signatures, so for them only the flags of the last call can tell.
check_unsigned_games() {
    [[ -s $training/out.pgn ]] && is_given earlier-record && [[ -z $(signatures_in "$training/out.pgn") ]] || return 0
    [[ $(flags_like "$PLAYER_FLAGS" "${flag[earlier-record]}") == "$(flags_like "$PLAYER_FLAGS" "${flag[record]}")" ]] ||
        set_games_aside
}

note_confirmed() {
    local name
    for name in master "$@"; do
        is_confirmed[$name]=true
    done
}

# Asks the engines whether master, and each net that has played, is still the same. Fails if they do not start.
confirm_players() {
    local net nets=() log=$experiment/logging/match.log mark status=0
    for net in "${!games_of[@]}"; do
        [[ -n ${is_confirmed[$net]:-} ]] || ! is_playable "$net" || nets+=("$net")
    done
    [[ -s $training/out.pgn ]] && [[ -z ${is_confirmed[master]:-} || ${#nets[@]} != 0 ]] || return 0
    line_up "${nets[@]}"
    mark=$(log_mark "$log")
    start_match - "${players[@]}" --signatures >"$experiment/logging/players.tsv" 2>>"$log"
    wait $! || status=$?
    if ((status != 0)); then
        ((status != 2)) || fail 2 "$(explain_failure $status "$log" "$mark")"
        give_up_testing "$(explain_failure $status "$log" "$mark")"
        return 1
    fi
    note_confirmed "${nets[@]}"
    signatures_in "$training/out.pgn" | cat -- - "$experiment/logging/players.tsv" | has_one_player_a_name ||
        set_games_aside
}
