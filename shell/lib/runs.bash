# shellcheck shell=bash
# easy-train: keeps the trainers going.

# By the place's number: its GPU, if any, and the run that it was last given.
place_device=()
place_run=()
# By the run's number. Its state is waiting (for a place), training, finished, paused (by the script's own end),
# stopped or failed.
run_place=()
run_seed=()
run_state=()
run_process=()
run_restarts=()

# Sets step to that of a checkpoint.
read_step() {
    step=${1##*step-}
    step=$((10#${step%.safetensors}))
}

# last_step RUN: prints that of its newest checkpoint, or 0.
last_step() {
    local step checkpoints=(step-0.safetensors "$training/run_$1"/checkpoints/step-+([0-9]).safetensors)
    read_step "${checkpoints[-1]}"
    echo "$step"
}

is_trained() {
    (($(last_step "$1") >= total_steps))
}

mark_finished() {
    run_state[$1]=finished
    export_saved_nets "$1"
    [[ ! -e $training/run_$1/training_finished ]] || return 0
    export_chosen_net "$1"
    : >"$training/run_$1/training_finished"
}

# start_trainer FOLDER SEED PLACE FLAG...: train-step prunes nothing, since only this script knows what has been exported.
start_trainer() {
    choose_stream "$2" training-dataset
    start_training "$1" ${place_device[$3]:+--device "${place_device[$3]}"} --steps "$total_steps" \
        --epoch-size $((epoch_steps * ${flag[batch-size]})) --save-every "$net_steps" --keep-checkpoints 0 "${@:4}"
}

start_run() {
    local log=$experiment/logging/run_$1.log
    rm -f -- "$training/run_$1/training_finished"
    follow_log "$log"
    mark_log "$log"
    start_trainer "$training/run_$1" "${run_seed[$1]}" "${run_place[$1]}" --json >"${log%.log}.json" 2>>"$log"
    run_process[$1]=$!
    run_state[$1]=training
}

# take_place RUN: its own, or else any. Fails if there is none free.
take_place() {
    local place
    for place in ${run_place[$1]:-${!place_device[@]}}; do
        if [[ -z ${place_run[place]:-} || ${run_state[place_run[place]]} != training ]]; then
            place_run[place]=$1
            run_place[$1]=$place
            return
        fi
    done
    return 1
}

start_waiting_runs() {
    local run subject
    for run in "${!run_state[@]}"; do
        [[ ${run_state[run]} == waiting ]] || continue
        take_place "$run" || return 0
        use_run "$run"
        subject=${flag[net]}
        ! is_sweep || subject="${setting_names[run_setting[run]]} from seed ${run_seed[run]}"
        say "run_$run: training $subject to epoch ${flag[max-epoch]}; its log is $experiment/logging/run_$run.log"
        start_run "$run"
    done
}

start_runs() {
    local run name
    for run in "${!run_seed[@]}"; do
        use_run "$run"
        # Before a damaged checkpoint is exported, or makes the run seem finished. What it cannot mend, the trainer reports.
        name_net "$run" "$(last_step "$run")"
        [[ -f $training/$name ]] || try_to answer recover-run "$training/run_$run" || true
        if is_trained "$run"; then
            mark_finished "$run"
        else
            run_state[run]=waiting
        fi
    done
    # A sweep has prepared each of its settings.
    if is_training && ! is_sweep; then
        prepare_start_model
        prepare_validation
    fi
    start_waiting_runs
}

# after_crash RUN STATUS
after_crash() {
    local cause stopped_by
    cause=$(explain_failure "$2" "$experiment/logging/run_$1.log")
    stopped_by=$(json_value stopped_by <"$experiment/logging/run_$1.json")
    ! is_wrong_flag "$2" || fail 2 "run_$1: $cause"
    [[ $stopped_by != out-of-memory ]] || cause='out of memory; try a smaller batch or net, or fewer runs'
    # The same settings would only diverge again, or ask for the same memory.
    if [[ -e $training/run_$1/diverged || $stopped_by == out-of-memory ]] || ((++run_restarts[$1] > flag[max-restarts])); then
        run_state[$1]=failed
        report_failure "run_$1 failed: $cause"
    else
        say "run_$1 crashed: $cause; restart ${run_restarts[$1]} of ${flag[max-restarts]}"
        start_run "$1"
    fi
}

tend_runs() {
    local run status
    for run in "${!run_state[@]}"; do
        [[ ${run_state[run]} == training ]] || continue
        ! is_running "${run_process[run]}" || continue
        wait "${run_process[run]}" && status=0 || status=$?
        use_run "$run"
        if is_trained "$run"; then
            mark_finished "$run"
            say "run_$run has finished training"
        elif ((status == 0)); then
            run_state[run]=stopped
            say "run_$run was stopped before its end"
            export_chosen_net "$run"
        else
            after_crash "$run" "$status"
        fi
    done
    start_waiting_runs
}

# Ends every child, and exports what the trainers have saved.
pause_runs() {
    local run
    end_children
    for run in "${!run_state[@]}"; do
        [[ ${run_state[run]} == training ]] || continue
        run_state[run]=paused
        use_run "$run"
        export_chosen_net "$run"
    done
}

is_training() {
    [[ ${run_state[*]} == *@(training|waiting)* ]]
}

has_run_stopped_short() {
    [[ ${run_state[*]} == *@(stopped|failed)* ]]
}

report_progress() {
    local run
    for run in "${!run_state[@]}"; do
        [[ ${run_state[run]} != training ]] || say "run_$run: $(tail -n 1 -- "$experiment/logging/run_$run.log")"
    done
}
