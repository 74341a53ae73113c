# shellcheck shell=bash
# easy-train: exports the runs' checkpoints as nets, and removes those that are no longer needed.

# The checkpoints that would not export. They are kept.
declare -A is_unexportable=()
# By the run's number: its newest checkpoint when the older ones were last removed.
run_tidied_at=()

# name_net RUN STEP: sets name. Between two epochs it has enough decimals to tell any two steps apart.
name_net() {
    local scale=$((10 ** ${#epoch_steps})) decimals
    decimals=$((scale + $2 % epoch_steps * scale / epoch_steps))
    decimals=.${decimals:1}
    name=run_$1/nn-epoch$(($2 / epoch_steps))${decimals%%?(.)*(0)}${flag[net-extension]}
}

# A sweep compares final nets alone: the best of a run's several would be partly its luckiest.
is_net_step() {
    if is_sweep; then
        (($1 == total_steps))
    else
        (($1 > 0 && $1 % net_steps == 0)) || { (($1 == total_steps)) && is_on save-last-network; }
    fi
}

# export_net CHECKPOINT NAME. The checkpoint gets a second name beside the net, and so outlasts the run's own.
export_net() {
    local net=$training/$2 log=$experiment/logging/export.log kept mark status=0
    # A net that has games but no file was pruned.
    [[ ! -f $net && -z ${games_of[$2]:-} && -z ${is_unexportable[$1]:-} ]] || return 0
    kept=$(checkpoint_of "$net")
    mark=$(log_mark "$log")
    set_stage "exporting $2"
    if ! ln -f -- "$1" "$kept" 2>/dev/null && [[ ! $1 -ef $kept ]]; then
        write_file "$kept" <"$1"
    fi
    supervise ckpt-export "$1" -o "$net" 2>>"$log" || status=$?
    if ((status == 0)); then
        say "exported $2"
        return
    fi
    rm -f -- "$kept"
    is_unexportable[$1]=true
    report_failure "cannot export $2: $(explain_failure $status "$log" "$mark")"
}

# export_chosen_net RUN: once its trainer has ended. ckpt-export chooses between the last weights and the best.
export_chosen_net() {
    local run=$training/run_$1 log=$experiment/logging/export.log mark status=0 step chosen name files
    local scratch=$experiment/scratch checkpoints=("$run"/checkpoints/step-+([0-9]).safetensors)
    ((${#checkpoints[@]})) || return 0
    export_saved_nets "$1"
    ! is_sweep || return 0
    mark=$(log_mark "$log")
    supervise ckpt-export --quiet --json -o "$scratch.safetensors" -- "$run" >"$scratch.json" 2>>"$log" || status=$?
    chosen=$(json_value step <"$scratch.json")
    rm -f -- "$scratch".{safetensors,json}
    if ((status != 0)); then
        report_failure "cannot export run_$1: $(explain_failure $status "$log" "$mark")"
        return
    fi
    files=("$run"/@(checkpoints|best)/step-*(0)"$chosen".safetensors)
    name_net "$1" "$chosen"
    ((chosen == total_steps)) || export_net "${files[-1]}" "$name"
    read_step "${checkpoints[-1]}"
    ((step == chosen)) || say "run_$1's last weights are clearly worse by validation than its best, which are $name"
}

# remove_old_checkpoints RUN CHECKPOINT...: all but the best, and the newest two in case the newest proves damaged.
remove_old_checkpoints() {
    local status best checkpoint step
    (($# > 3)) && [[ ${run_tidied_at[$1]:-} != "${*: -1}" ]] || return 0
    status=$(train-ctl "$training/run_$1" status --json 2>/dev/null) || return 0
    [[ $(json_value state <<<"$status") != @(starting|unreachable) ]] || return 0
    best=$(json_value best_step <<<"$status")
    run_tidied_at[$1]=${*: -1}
    # Until better weights are saved, a kill would make an older checkpoint the best again.
    read_step "${*: -1}"
    ((${best:-0} <= step)) || return 0
    for checkpoint in "${@:2:$# - 3}"; do
        read_step "$checkpoint"
        [[ $step == "$best" || -n ${is_unexportable[$checkpoint]:-} ]] || rm -f -- "$checkpoint"
    done
}

# export_saved_nets RUN
export_saved_nets() {
    local checkpoint step name checkpoints=("$training/run_$1"/checkpoints/step-+([0-9]).safetensors)
    for checkpoint in "${checkpoints[@]}"; do
        read_step "$checkpoint"
        is_net_step "$step" || continue
        name_net "$1" "$step"
        export_net "$checkpoint" "$name"
    done
    remove_old_checkpoints "$1" "${checkpoints[@]}"
}

export_new_nets() {
    local run
    for run in "${!run_state[@]}"; do
        [[ ${run_state[run]} != @(waiting|finished) ]] || continue
        use_run "$run"
        export_saved_nets "$run"
    done
}
