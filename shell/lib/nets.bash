# shellcheck shell=bash
# easy-train: exports the runs' checkpoints as nets, and removes those that are no longer needed.

# The checkpoints that would not export, which are kept. And the games of each net that has played.
declare -A is_unexportable=() games_of=()
# By the run's number: its checkpoints when they were last exported.
run_checkpoints=()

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
    local net=$training/$2 log=$experiment/logging/export.log kept status=0
    # A net that has games but no file was pruned.
    [[ ! -f $net && -z ${games_of[$2]:-} && -z ${is_unexportable[$1]:-} ]] || return 0
    kept=$(checkpoint_of "$net")
    mark_log "$log"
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
    report_failure "cannot export $2: $(explain_failure $status "$log")"
}

# export_chosen_net RUN: once its trainer has ended. They are its last weights, or its best if those are clearly better.
export_chosen_net() {
    local step name
    has_checkpoint "$training/run_$1" || return 0
    export_saved_nets "$1"
    ! is_sweep || return 0
    if ! try_to answer choose-weights "$training/run_$1"; then
        report_failure "cannot export run_$1: $cause"
        return
    fi
    read_step "${answer[file]}"
    name_net "$1" "$step"
    ((step == total_steps)) || export_net "$training/run_$1/${answer[file]}" "$name"
    ((step == $(last_step "$1"))) || say "run_$1's last weights are clearly worse by validation than its best, which are $name"
}

# export_saved_nets RUN: and removes the checkpoints that the run can then do without.
export_saved_nets() {
    local checkpoint step name needless=() checkpoints=("$training/run_$1"/checkpoints/step-+([0-9]).safetensors)
    [[ ${checkpoints[*]} != "${run_checkpoints[$1]:-}" ]] || return 0
    run_checkpoints[$1]=${checkpoints[*]}
    for checkpoint in "${checkpoints[@]}"; do
        read_step "$checkpoint"
        name_net "$1" "$step"
        ! is_net_step "$step" || export_net "$checkpoint" "$name"
        ${is_unexportable[$checkpoint]:-false} || needless+=(step "$step")
    done
    try_to answer prune-run "$training/run_$1" "${needless[@]}" || say "warning: run_$1 keeps its old checkpoints: $cause"
}

export_new_nets() {
    local run
    for run in "${!run_state[@]}"; do
        [[ ${run_state[run]} != @(waiting|finished) ]] || continue
        use_run "$run"
        export_saved_nets "$run"
    done
}
