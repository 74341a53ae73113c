# shellcheck shell=bash
# climb: a generation's data.
#
# chunk-gen continues only a file that has its settings, so each set of them has a part of its own. The parts become
# games.binpack, or for trees tree.bf, and either of those means that the data is complete.

MILLION=1000000

is_own_engine() {
    ! is_given after-export && [[ $engine -ef $(type -P net-uci) ]]
}

plays_in_process() {
    is_own_engine && ! is_given engine-option
}

# Sets uses_trees. They teach more than games, but have no results or plies for the flags that are about those.
choose_data_kind() {
    local name
    plays_in_process && uses_trees=true || uses_trees=false
    for name in file lambda wdl min-ply early-fen-skipping validation-share; do
        ! is_given $name || uses_trees=false
    done
    ((${flag[nodes]:-$TREE_FEWEST_NODES} >= TREE_FEWEST_NODES)) || uses_trees=false
    uses_trees=${flag[tree]:-$uses_trees}
    ! $uses_trees || plays_in_process || fail 2 "--tree needs net-uci, with no --engine-option or --after-export"
}

# add_data ARRAY GENERATION
add_data() {
    local -n files_=$1
    files_+=("$folder/gen_$2"/{games.binpac[k],tree.b[f]})
}

# Prints the oldest generation whose data this one trains on. Fine-tuning on trees needs only those that are new.
window_start() {
    local start=$((generation - ${flag[window]:-$GAME_WINDOW} + 1)) least=1
    ! $uses_trees || ! $fine_tunes || is_given window || least=$((best + 1))
    echo $((start > least ? start : least))
}

has_data() {
    local files=()
    add_data files "$1"
    ((${#files[@]}))
}

has_begun_data() {
    has_data "$1" || [[ -n $(find "$folder/gen_$1" -name 'part-*.b*[fk]' -size +0 -o -name games.pgn -size +0 2>/dev/null) ]]
}

# Sets teacher to chunk-gen's flags for the best generation, and program to what plays for it.
choose_teacher() {
    local net
    net=$(net_of "$best")
    teacher=() program=$engine
    if plays_in_process; then
        program=/dev/null
        ! has_net "$best" || teacher=(--teacher "$net")
        return
    fi
    if has_net "$best" && is_given after-export; then
        provide_engine "$best"
        program=$(engine_of "$net")
    elif has_net "$best"; then
        teacher=(--engine-option "${flag[net-option]}=$net")
    fi
    teacher+=(--engine "$program")
    pass_flags teacher engine-option
}

# generate GAMES: plays them, or as many as there is time for.
generate() {
    local teacher program settings limit=(--games "$1") extension=binpack share key seconds
    choose_teacher
    settings=("${teacher[@]}" --net "${flag[net]}" --nodes "${size[nodes]}" --random-plies "${flag[random-plies]}"
        --max-plies $((2 * ${flag[max-moves]})) --seed "$(seed_of games)")
    # A book may be lopsided on purpose.
    ! is_given book || settings+=(--book "$book" --max-opening-score 0)
    if $uses_trees; then
        extension=bf
        share=$((TREE_LARGEST_WORK * MILLION / ($1 * size[nodes]) + 1))
        settings+=("${TREE_FLAGS[@]}")
        ((share >= MILLION)) || settings+=(--tree-share "${share}e-6")
    fi
    add_values settings additional-datagen-arg
    # The folder may move.
    key=$(cat -- - "$program" "${book:-/dev/null}" <<<"${settings[*]//"$folder"/}" | cksum)
    seconds=$(seconds_for_last_games)
    if [[ -n $seconds ]]; then
        limit=(--max-time "$seconds")
        : >"$work/fitted"
        say "generation $generation: playing for $seconds seconds with generation $best, to end within --max-time"
    else
        say "generation $generation: playing $1 games with generation $best"
    fi
    become chunk-gen -o "$work/part-${key%% *}.$extension" --threads "$threads" "${limit[@]}" "${settings[@]}" \
        >>"$log" 2>&1 &
    finish_stage "making the data"
}

# join_parts OUTPUT PART... Its log is not shown, since it warns of openings without scores and of a kill's half game.
join_parts() {
    local log=$work/convert.log part parts=()
    for part in "${@:2}"; do
        [[ ! -s $part ]] || parts+=("$part")
    done
    if [[ ${#parts[@]} == 1 && ${parts[0]##*.} == "${1##*.}" ]]; then
        mv -- "${parts[0]}" "$1"
        return
    fi
    become chunk-convert --net "${flag[net]}" "${parts[@]}" -o "$1" 2>"$log" &
    finish_stage "joining the data"
}

make_data() {
    local played output=games.binpack parts=("$work"/games.pg[n])
    if ! has_data "$generation"; then
        # In plyline 0.1.0, match-run played them.
        played=$(grep -acs '^\[Result ' -- "$work/games.pgn") || true
        ((${played:-0} >= ${size[data-games]})) || generate $((${size[data-games]} - ${played:-0}))
        parts+=("$work"/part-*.binpack)
        ! $uses_trees || output=tree.bf parts+=("$work"/part-*.bf)
        join_parts "$work/$output" "${parts[@]}"
    fi
    rm -f -- "$work/games.pgn" "$work"/part-*
}
