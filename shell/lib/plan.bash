# shellcheck shell=bash
# easy-train: decides where the runs train, on what they validate, and how long they are.

# easy_train.py's, which data of its scale gets.
MOST_EPOCHS=400
LONGEST_SAVE_PERIOD=20
# Less data is cut into so many epochs, or nets.
FITTED_PARTS=10

# A place trains one run at a time. Outside a sweep each has a run of its own number.
place_runs() {
    local gpus gpu slot place
    IFS=, read -ra gpus <<<"${flag[gpus]:-0}"
    for gpu in "${gpus[@]}"; do
        for ((slot = 0; slot < ${flag[runs-per-gpu]}; slot++)); do
            place_device[10#$gpu * ${flag[runs-per-gpu]} + slot]=${flag[gpus]:+cuda:$((10#$gpu))}
        done
    done
    if is_sweep; then
        number_runs
        return
    fi
    for place in "${!place_device[@]}"; do
        run_place[place]=$place
        run_seed[place]=$((flag[seed] + place))
    done
}

# Training would start again, and give its nets the names of others that have been played.
refuse_lost_runs() {
    local run traces
    for run in "${!run_seed[@]}"; do
        ! has_checkpoint "$training/run_$run" || continue
        traces=("$training/run_$run"/@(nn-epoch*|training_finished))
        if ((${#traces[@]})) || has_saved "$training/run_$run" || [[ " ${!games_of[*]}" == *" run_$run/"* ]]; then
            fail 1 "$training/run_$run has been trained, but its checkpoints are missing; bring them back," \
                "name another experiment, or only test with --do-network-training false"
        fi
    done
}

choose_training_flags() {
    local name threads=2 workers=4 free_cores=$CORES
    if ! is_given gpus; then
        ! is_on do-network-testing || free_cores=$((CORES - tester_threads))
        threads=$((free_cores > ${#place_device[@]} ? free_cores / ${#place_device[@]} : 1))
        workers=$((threads < workers ? threads : workers))
    fi
    stream_flags+=(--threads "${flag[num-workers]:-$workers}")
    train_flags+=(--threads "${flag[threads]:-$threads}")
    pass_flags train_flags device lr gamma lambda start-lambda end-lambda validation-size
    # The script names the file in each call that has one.
    train_flags+=(--forget validate)
    pass_flags stream_flags random-fen-skipping early-fen-skipping
    for name in smart-fen-skipping wld-fen-skipping; do
        is_given $name || continue
        is_on $name && stream_flags+=("--$name") || stream_flags+=("--no-$name")
    done
}

# overlaps_training_data PATH: whether it is training data or a copy of some, or a folder in or around some.
overlaps_training_data() {
    local data=() path whole
    whole=$(realpath -- "$1")
    add_values data training-dataset
    mapfile -d '' data < <(realpath -z -- "${data[@]}")
    for path in "${data[@]}"; do
        [[ $whole/ != "$path"/* && $path != "$whole"/* ]] || return 0
    done
    [[ -f $whole && -n $(find -L "${data[@]}" -type f -size "$(stat -c %s -- "$whole")c" \
        -exec cmp -s -n 1M {} "$whole" ';' -print -quit) ]]
}

# Sets validation_files. Without any, the stream holds games out.
choose_validation() {
    local named=() file
    validation_files=()
    add_values named validation-dataset
    [[ ${flag[validation-size]:-} != 0 ]] || named=()
    for file in "${named[@]}"; do
        if overlaps_training_data "$file"; then
            say "$file is trained on, so it cannot serve for validation"
        else
            validation_files+=("$file")
        fi
    done
    # It is kept with the other flags, since a game that has been trained on can never be held out.
    [[ ${flag[validation-size]:-} != 0 && ${#validation_files[@]} == 0 ]] || default_flags validation-share 0
}

# train-step validates on one file, so several are named in a list.
prepare_validation() {
    local list=$experiment/validation.txt
    if ((${#validation_files[@]} > 1)); then
        write_output "$list" realpath -- "${validation_files[@]}"
        train_flags+=(--validate "$list")
    elif ((${#validation_files[@]})); then
        train_flags+=(--validate "${validation_files[0]}")
    fi
}

# clamp NUMBER MOST: prints it, held between 1 and that.
clamp() {
    echo $(($1 < 1 ? 1 : $1 > $2 ? $2 : $1))
}

# Gives --max-epoch and --epoch-size, if either lacks a value, those of a run that suits the data.
fit_length() {
    local log=$experiment/logging/plan.log plan=$experiment/logging/plan.json steps epoch
    ! is_given max-epoch || ! is_given epoch-size || return 0
    choose_stream "${flag[seed]}" training-dataset
    follow_log "$log"
    become batch-stream --plan "${stream_arguments[@]}" >"$plan" 2>>"$log" &
    finish "measuring the data"
    steps=$(json_value steps <"$plan")
    epoch=$(clamp $((steps / ${flag[max-epoch]:-$FITTED_PARTS})) "$steps")
    default_flags epoch-size "$(clamp $((epoch * flag[batch-size])) "$longest_epoch")"
    epoch=$(steps_in_epoch)
    default_flags max-epoch "$(clamp $(((steps + epoch / 2) / epoch)) $MOST_EPOCHS)"
    say "the data has $(json_value positions <"$plan") usable positions, so a run has" \
        "--max-epoch ${flag[max-epoch]} and --epoch-size ${flag[epoch-size]}"
}

steps_in_epoch() {
    echo $(((${flag[epoch-size]} + ${flag[batch-size]} - 1) / ${flag[batch-size]}))
}

plan_runs() {
    choose_training_flags
    choose_validation
    fit_length
    count_steps
}

count_steps() {
    default_flags network-save-period "$(clamp $((${flag[max-epoch]} / FITTED_PARTS)) $LONGEST_SAVE_PERIOD)"
    epoch_steps=$(steps_in_epoch)
    total_steps=$((epoch_steps * ${flag[max-epoch]}))
    net_steps=$((epoch_steps * ${flag[network-save-period]}))
}
