# shellcheck shell=bash
# easy-train: plays the nets against master in rounds, and keeps the ranking current.
#
# rounds.tsv says what is in out.pgn. A round begins as rounds.tsv.next, which has its lines too, and is played
# into out_temp.pgn. It counts from the moment that out.pgn.next exists. So a kill leaves a round either to
# continue or to put in place.

NETS_IN_A_ROUND=3
ROUNDS_HEADER=$'# plyline rounds, format 1\nround\tnet\tgames\tfirst_opening'

declare -A games_of=()
# By path: the nets that have had their games, of which too few could be rated.
declare -A is_unrated=()
last_round=0
next_opening=1
# The ranked nets, by falling rating plus explore factor times error.
by_promise=()
# Of the round in play.
round_nets=()
round_games=0
match_process=''
match_log_mark=0
tester_restarts=0
is_testing=false
stage=''

# While the CPU trains, the games get a quarter of it.
tester_threads=${flag[network-testing-threads]:-$((CORES < 4 ? 1 : CORES / 4))}

set_stage() {
    [[ $1 != "$stage" ]] || return 0
    stage=$1
    # Only watchers read it.
    printf '%s\n' "$stage" 2>/dev/null >"$training/stage.part" || return 0
    mv -f -- "$training/stage.part" "$training/stage"
}

# Prints the rows of a file of rounds.
rounds_in() {
    [[ ! -f $1 ]] || tail -n +3 -- "$1"
}

read_rounds() {
    local file=$training/rounds.tsv net games opening round
    [[ ! -f $file || $(head -n 2 -- "$file") == "$ROUNDS_HEADER" ]] || fail 1 "$file: not a list of rounds in format 1"
    games_of=() last_round=0 next_opening=1
    while read -r round net games opening; do
        [[ "$round $games $opening" == +([0-9])\ +([0-9])\ +([0-9]) ]] || fail 1 "$file: the row after round $last_round is damaged"
        games_of[$net]=$((${games_of[$net]:-0} + games))
        last_round=$round
        next_opening=$((opening + games / 2))
    done < <(rounds_in "$file")
}

put_round_in_place() {
    [[ -f $training/out.pgn.next ]] || return 0
    rm -f -- "$training/out_temp.pgn"
    [[ ! -f $training/rounds.tsv.next ]] || mv -f -- "$training/rounds.tsv.next" "$training/rounds.tsv"
    mv -f -- "$training/out.pgn.next" "$training/out.pgn"
}

# prune_nets NAME...: they come best first. Only a net that has had its games is deleted, or displaces another.
# None is deleted while a round is open.
prune_nets() {
    local net kept=0
    ((${flag[keep-best-nets]} > 0)) && [[ ! -f $training/rounds.tsv.next ]] || return 0
    for net in "$@"; do
        # shellcheck disable=SC2053  # It is a pattern.
        [[ $net == $NET_FILES ]] || continue
        is_playable "$net" || continue
        ((${games_of[$net]:-0} >= ${flag[network-testing-games-per-net]})) || continue
        if ((++kept > ${flag[keep-best-nets]})); then
            rm -f -- "$(checkpoint_of "$training/$net")" "$training/$net" "$training/$net.shape"
            rm -rf -- "$training/$net.build"
            say "pruned $net"
        fi
    done
}

# report_unrated_nets NAME...: of the nets that have had their games, those that are not named.
report_unrated_nets() {
    local net cause="too many were forfeited (see $experiment/logging/match.log) or repeat for want of openings"
    for net in "${!games_of[@]}"; do
        ((${games_of[$net]} >= ${flag[network-testing-games-per-net]})) || continue
        [[ " $* " != *" $net "* && -f $training/$net && -z ${is_unrated[$training/$net]:-} ]] || continue
        grep -qF -- "\"$net\"]" "$training/out.pgn" || continue
        is_unrated[$training/$net]=true
        report_failure "$net has no result from its ${games_of[$net]} games: $cause"
    done
}

# ordo-rank leaves out crashes and repeated games. A net has a result if nine tenths of its due games remain.
fewest_rated_games() {
    echo $(((9 * ${flag[network-testing-games-per-net]} + 9) / 10))
}

rank_nets() {
    local names rated=() net
    [[ -s $training/out.pgn ]] || return 0
    set_stage ranking
    by_promise=()
    if names=$(rank_games master --next "$ALL_PLAYERS" --explore 0 --threshold "$(fewest_rated_games)" \
        "$training/out.pgn" 2>&1); then
        mapfile -t rated <<<"$names"
        if ! names=$(rank_games master --next "$ALL_PLAYERS" --explore "${flag[network-testing-explore-factor]}" \
            -o "$training/ordo.out" "$training/out.pgn" 2>&1); then
            give_up_testing "cannot rank the games: ${names#*: error: }"
            return
        fi
        mapfile -t by_promise <<<"$names"
    else
        say "no ranking: ${names#*: error: }"
        rm -f -- "$training/ordo.out"
    fi
    # A net with no rated game yet is still owed the rest.
    for net in "${!games_of[@]}"; do
        [[ " ${by_promise[*]} " == *" $net "* ]] || by_promise+=("$net")
    done
    report_unrated_nets "${rated[@]}"
    prune_nets "${rated[@]}"
}

give_up_testing() {
    is_testing=false
    report_failure "testing failed: $1"
    idle_stage="failed: $1"
}

start_tester() {
    put_round_in_place
    read_rounds
    idle_stage=inactive
    is_on do-network-testing || return 0
    is_testing=true
    idle_stage='waiting for a net'
    openings=(random=8)
    if is_given network-testing-book; then
        fetch_book book "${flag[network-testing-book]}" "${flag[workspace-path]}/books"
        openings=("file=$book" order=random)
    fi
    check_unsigned_games
    ! confirm_players || rank_nets
}

# offer_net NET GAMES: puts it in the round if there is room, and it can play and has had fewer than GAMES.
offer_net() {
    local wanted=$((($2 - ${games_of[$1]:-0} + 1) / 2 * 2))
    ((wanted > 0 && ${#round_nets[@]} < NETS_IN_A_ROUND)) && is_playable "$1" || return 0
    round_nets+=("$1")
    round_games=$((wanted < round_games ? wanted : round_games))
}

# New nets come first, then the others by promise. The most promising are owed more games than the rest,
# except in a sweep.
choose_round() {
    local net place=0 least=${flag[network-testing-games-per-net]}
    local most=${flag[network-testing-max-games]:-$((5 * least))}
    ! is_sweep || most=$least
    round_nets=()
    round_games=$(((${flag[network-testing-games-per-round]:-20 * tester_threads} + 1) / 2 * 2))
    for net in "$training"/$NET_FILES; do
        net=${net#"$training"/}
        [[ -n ${games_of[$net]:-} ]] || offer_net "$net" "$least"
    done
    for net in "${by_promise[@]}"; do
        [[ -f $training/$net && -n ${games_of[$net]:-} && -z ${is_unrated[$training/$net]:-} ]] || continue
        offer_net "$net" $((++place <= NETS_IN_A_ROUND && most > least ? most : least))
    done
}

# A round can never end once the user has deleted one of its nets.
drop_broken_round() {
    local round net
    while read -r round net _; do
        if ((round > last_round)) && [[ ! -f $training/$net ]]; then
            say "$net is gone, so round $round is planned again"
            rm -f -- "$training/out_temp.pgn" "$training/rounds.tsv.next"
            return
        fi
    done < <(rounds_in "$training/rounds.tsv.next")
}

# Sets round_nets and round_games: those of the open round once it has its engines, or of a new one if any net is
# owed games.
plan_round() {
    local round net games
    [[ ! -f $training/rounds.tsv.next ]] || drop_broken_round
    if [[ -f $training/rounds.tsv.next ]]; then
        round_nets=()
        while read -r round net games _; do
            ((round <= last_round)) || round_nets+=("$net") round_games=$games
        done < <(rounds_in "$training/rounds.tsv.next")
        for net in "${round_nets[@]}"; do
            is_playable "$net" || round_nets=()
        done
        return
    fi
    choose_round
    ((${#round_nets[@]})) || return 0
    write_output "$training/rounds.tsv.next" print_rounds_with_next
}

print_rounds_with_next() {
    local net
    printf '%s\n' "$ROUNDS_HEADER"
    rounds_in "$training/rounds.tsv"
    for net in "${round_nets[@]}"; do
        printf '%s\t%s\t%s\t%s\n' $((last_round + 1)) "$net" "$round_games" "$next_opening"
    done
}

# One seed orders all the openings, and each round goes on where the last one ended.
play_round() {
    local log=$experiment/logging/match.log threads=$tester_threads
    line_up "${round_nets[@]}"
    is_given network-testing-threads || is_training || threads=$CORES
    match_log_mark=$(log_mark "$log")
    start_match "$training/out_temp.pgn" "${players[@]}" -gauntlet -rounds $((round_games / 2)) \
        -openings "${openings[@]}" "start=$next_opening" -srand "${flag[seed]}" -concurrency "$threads" \
        --quiet >>"$log" 2>&1
    match_process=$!
}

close_round() {
    local games=("$training"/@(out).pgn "$training/out_temp.pgn")
    keep_last_match "$training/out_temp.pgn"
    if ! signatures_in "${games[@]}" | has_one_player_a_name; then
        set_games_aside
        ((++tester_restarts <= ${flag[max-restarts]})) || give_up_testing "the engines or nets change from round to round"
        return
    fi
    note_confirmed "${round_nets[@]}"
    write_output "$training/out.pgn.next" cat -- "${games[@]}"
    put_round_in_place
    read_rounds
    say "round $last_round: $round_games games each for ${round_nets[*]}"
    ! confirm_players || rank_nets
}

finish_match() {
    local status=0 cause
    wait "$match_process" || status=$?
    match_process=''
    if ((status == 0)); then
        close_round
        return
    fi
    cause=$(explain_failure $status "$experiment/logging/match.log" "$match_log_mark")
    ((status != 2)) || fail 2 "round $((last_round + 1)): $cause"
    if ((++tester_restarts > ${flag[max-restarts]})); then
        give_up_testing "$cause"
    else
        say "round $((last_round + 1)) crashed: $cause; restart $tester_restarts of ${flag[max-restarts]}"
    fi
}

is_playing() {
    [[ -n $match_process ]]
}

tend_tester() {
    if is_playing && ! is_running "$match_process"; then
        finish_match
    fi
    if $is_testing && ! is_playing && confirm_players; then
        plan_round
        ((${#round_nets[@]} == 0)) || play_round
    fi
    if is_playing; then
        set_stage "playing round $((last_round + 1)): $round_games games each for ${round_nets[*]}"
    else
        set_stage "$idle_stage"
    fi
}
