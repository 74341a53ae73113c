# shellcheck shell=bash
# leela-train on PGN: the games become a chunkpack in the run's folder, and the held-out ones measure the net.

SELECTION_FLAGS=(player min-elo max-elo time-control)
# The value head gets just enough weight to follow the body, since a few hundred results would overfit it.
FINE_TUNING_DEFAULTS=(learning-rate 0.0001 batch-size 256 skip-factor 1 value-loss-weight 0.05 moves-left-loss-weight 0)
# Held-out loss after the opening is lowest at about two.
FINE_TUNING_PASSES=2

is_pgn=false

check_kind_of_data() {
    local path name others=()
    for path in "${data[@]}"; do
        [[ -f $path || -d $path ]] || fail 2 "$path is not a file or a folder; the data is read more than once"
        ask answer find-pgn "$path"
        if [[ ${answer[is-pgn]} == true ]]; then is_pgn=true; else others+=("$path"); fi
    done
    if $is_pgn; then
        ((${#others[@]} == 0)) || fail 2 "${others[0]} is not PGN, but other data is; join them with chunk-convert first"
        [[ -z ${flag[newest-games]:-} && ${flag[min-age]} == 0 ]] || fail 2 "--newest-games and --min-age do not apply to PGN"
    else
        for name in "${SELECTION_FLAGS[@]}"; do
            ! is_given "$name" || fail 2 "--$name applies only to PGN, and ${others[0]} holds none"
        done
    fi
}

refuse_other_start_net() {
    [[ -f ${flag[init]:-} && -f $folder/start.pb.gz ]] || return 0
    supervise ckpt-export --quiet -o "$folder/scratch.pb.gz" -- "${flag[init]}"
    cmp -s <(gzip -dc -- "$folder/scratch.pb.gz") <(gzip -dc -- "$folder/start.pb.gz") ||
        fail 2 "$folder was fine-tuned from another net than ${flag[init]}; give a new --save-dir, or leave out --init"
}

# The net of --init, which is the "before" of every later report.
keep_start_net() {
    if [[ -n $step ]]; then
        refuse_other_start_net
        return
    fi
    rm -f -- "$folder/start.pb.gz"
    if is_given init; then
        supervise ckpt-export --quiet -o "$folder/start.pb.gz" -- "${flag[init]}"
    elif is_given player; then
        say "one player's games are too few to train a net from nothing; --init fine-tunes one, such as Maia"
    fi
}

is_fine_tuning() {
    $is_pgn && [[ -f $folder/start.pb.gz ]]
}

# Converts again only if a file or a flag has changed.
convert_games() {
    local flags=(--net "$net") paths=() source status=0
    pass_flags flags "${SELECTION_FLAGS[@]}"
    mapfile -d '' paths < <(realpath -z -- "${data[@]}")
    source=$(printf '%s\n' "${flags[@]}" && find -L "${paths[@]}" -type f -printf '%p %s %T@\n' | LC_ALL=C sort)
    [[ ! -f $folder/games.chunkpack || ! -f $folder/games.source || $(<"$folder/games.source") != "$source" ]] || return 0
    rm -f -- "$folder/games.source"
    become_logged chunk-convert "${flags[@]}" -o "$folder/games.chunkpack" -- "${data[@]}" &
    wait $! || status=$?
    log_tool_messages
    ((status == 0)) || fail $((status == 2 ? 2 : 1)) "the games were not converted"
    write_file "$folder/games.source" <<<"$source"
}

# If the data is PGN, it becomes the chunkpack of the selected games, and the defaults suit it.
prepare_games() {
    if ! $is_pgn; then
        [[ -n $step ]] || rm -f -- "$folder/start.pb.gz"
        return
    fi
    # Either would hold out games that the net has learnt.
    [[ -z $step ]] || refuse_changes player validation-share
    keep_start_net
    convert_games
    data=("$folder/games.chunkpack")
    ! is_fine_tuning || assume_flags "${FINE_TUNING_DEFAULTS[@]}"
    ! is_given player || assume_flags validation-share 0.2
    assume_flags validation-share 0.05
}

# fine_tuning_steps_left POSITIONS: the passes are the run's total, so that a nightly call does not overfit it.
fine_tuning_steps_left() {
    local total=$(((FINE_TUNING_PASSES * $1 + ${flag[batch-size]} - 1) / ${flag[batch-size]}))
    echo $((total > ${step:-0} ? total - ${step:-0} : 0))
}

# answer_positions NET FILE. Without the redirection, a background command would read /dev/null.
answer_positions() {
    become net-eval --quiet -- "$1" <"$folder/scratch.positions" >"$2" &
    wait $!
}

report_accuracy() {
    local games=("$folder/games.chunkpack" share "${flag[validation-share]:-}" moves "${flag[validation-size]:-8192}")
    local answers=(after "$folder/scratch.after")
    rm -f -- "$folder/accuracy.json"
    $is_pgn || return 0
    supervise script-flags list-held-out "${games[@]}" >"$folder/scratch.positions"
    if [[ ! -s $folder/scratch.positions ]]; then
        say "no game is held out, so the accuracy is not measured"
        return
    fi
    answer_positions "$folder/latest.pb.gz" "$folder/scratch.after"
    if is_fine_tuning; then
        answer_positions "$folder/start.pb.gz" "$folder/scratch.before"
        answers+=(before "$folder/scratch.before")
    fi
    ask answer report-accuracy "${games[@]}" "${answers[@]}" json "$folder/accuracy.json"
}
