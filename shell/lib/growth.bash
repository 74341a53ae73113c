# shellcheck shell=bash
# climb: how large a generation is. It grows when the gains end, and is fitted to the last minutes of --max-time.

# The policy. A setting that no flag fixes starts at its first value, and is doubled in its turn up to its largest.
GROWTH_ORDER=(data-games nodes hidden)
declare -A FIRST=([data-games]=2000 [nodes]=100 [hidden]=32)
# Larger trees give twice the positions a second, and teach as much with each.
declare -A FIRST_ON_TREES=([data-games]=1000 [nodes]=400 [hidden]=32)
declare -A LARGEST=([data-games]=1000000 [nodes]=25600 [hidden]=1024)
# Without --nodes, gates and ratings stay at this, so that they are quick and all are in one ranking.
MATCH_NODES=100
DEFAULT_GENERATIONS=10
# Of the time that the last generation took after its data, what the next is given.
RESERVE_PERCENT=150
RESERVE_SECONDS=3
# Games train as batch-stream and train-step advise. Trees are plentiful and have no results to overfit.
GAME_WINDOW=3
TREE_RECIPE=(lr=1e-3 schedule=cosine weight-decay=0.1 lambda=1 validation-share=0)
# A smaller search often ends before it has a value for any position.
TREE_FEWEST_NODES=50
TREE_PASSES=2
TREE_FEWEST_STEPS=2000
TREE_FLAGS=(--tree --tree-score searched --tree-max-score 1500)
# The SPRT's hypotheses. A generation of trees gains about 20 Elo, which takes longer to prove than to gain again,
# so its gate asks only that the net is not worse.
GAME_GATE=(0 30)
TREE_GATE=(-30 20)
# Beyond so many games times nodes only a share of the trees is kept, which holds a generation to about 2 GB.
TREE_LARGEST_WORK=12800000

GROWING_NET=chess768:hidden=
CHANGES_HEADER=$'# plyline climb changes, format 1\ngeneration\tsetting\tvalue'
declare -A MEANING=([data-games]='games of data' [nodes]='nodes a move' [hidden]='hidden units')

# The values in force, and the last change with its generation.
declare -A size=()
changed_setting=''
changed_at=0
# What the stages of the last generation took, if this call has made one.
data_seconds=''
other_seconds=''

# The scripts' shared steps take the net from its flag, so from here on that is no sign that the user has given it.
note_fixed_net() {
    is_given net && is_net_fixed=true || is_net_fixed=false
    $is_net_fixed || flag[net-extension]=.bin
}

is_fixed() {
    if [[ $1 == hidden ]]; then
        $is_net_fixed || ! is_own_engine
    else
        is_given "$1"
    fi
}

# Sets size, and the net if it grows, for this generation.
read_sizes() {
    local file=$folder/changes.tsv number setting value
    for setting in "${GROWTH_ORDER[@]}"; do
        size[$setting]=${FIRST[$setting]}
        ! $uses_trees || size[$setting]=${FIRST_ON_TREES[$setting]}
    done
    if [[ -f $file ]]; then
        [[ $(head -n 2 -- "$file") == "$CHANGES_HEADER" ]] || fail 1 "$file: not a climb's changes in format 1"
        while read -r number setting value; do
            [[ "$number $value" =~ ^[1-9][0-9]{0,8}\ [1-9][0-9]{0,8}$ && -n ${FIRST[$setting]:-} ]] ||
                fail 1 "$file: the row after that of generation $changed_at is damaged"
            ((number > generation)) || size[$setting]=$value changed_setting=$setting changed_at=$number
        done < <(tail -n +3 -- "$file")
    fi
    size[data-games]=${flag[data-games]:-${size[data-games]}}
    size[nodes]=${flag[nodes]:-${size[nodes]}}
    $is_net_fixed || flag[net]=$GROWING_NET${size[hidden]}
}

# record_change SETTING VALUE
record_change() {
    local file=$folder/changes.tsv
    [[ -f $file ]] || write_file "$file" <<<"$CHANGES_HEADER"
    write_output "$file" cat -- "$file" - <<<"$generation"$'\t'"$1"$'\t'"$2"
    read_sizes
}

# Once there are nets, --net may only fix the width that they have, and --forget net only free it.
refuse_other_net() {
    local earlier=${flag[earlier-net]:-}
    if [[ $earlier == none ]]; then
        flag[earlier-net]=$GROWING_NET${size[hidden]}
        [[ ${flag[earlier-net]} != "${flag[net]}" ]] || return 0
    elif ! $is_net_fixed && [[ $earlier =~ ^$GROWING_NET([0-9]+)$ ]]; then
        record_change hidden "${BASH_REMATCH[1]}"
        return
    fi
    refuse_changes net
}

# A generation that was fitted to the time says nothing of its size.
has_stalled() {
    ((generation > best + 1)) && [[ ! -e $folder/gen_$((generation - 1))/fitted ]]
}

# Before a generation begins: if the last was refused, doubles the next setting in the order that is free to grow.
grow_if_stalled() {
    local setting before turns="${GROWTH_ORDER[*]} ${GROWTH_ORDER[*]}"
    has_stalled && ((changed_at < generation)) && [[ ! -d $folder/gen_$generation ]] || return 0
    for setting in ${turns#*"$changed_setting"}; do
        before=${size[$setting]}
        if ! is_fixed "$setting" && ((2 * before <= ${LARGEST[$setting]})); then
            record_change "$setting" $((2 * before))
            say "generation $generation: the gains have ended, so ${MEANING[$setting]} go from $before to $((2 * before))"
            return
        fi
    done
    say "generation $generation: the gains have ended, but the games, nodes and net are all fixed or at their largest"
}

is_timed() {
    is_given max-time && ! is_given generations
}

is_done() {
    local last=${flag[generations]:-$DEFAULT_GENERATIONS}
    { ! is_timed && ((last > 0 && generation > last)); } ||
        { is_given promotions && ((promotions >= flag[promotions])); }
}

# Prints the seconds for this generation's games if no other will fit after it, so that it is judged just in time.
seconds_for_last_games() {
    local factor=$((changed_at == generation ? 2 : 1)) left reserve
    is_timed && [[ -n $data_seconds ]] && ! is_fixed data-games || return 0
    left=$((${flag[max-time]} - SECONDS))
    reserve=$((other_seconds * RESERVE_PERCENT / 100 + RESERVE_SECONDS))
    [[ $changed_setting != hidden ]] || reserve=$((reserve * factor))
    if ((left > reserve && left < data_seconds * factor + 3 * reserve)); then
        echo $((left - reserve))
    fi
}
