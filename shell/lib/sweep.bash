# shellcheck shell=bash
# easy-train: a sweep, in which each setting is trained from several seeds and only the final nets play.
#
# sweep.tsv gives each pair of a setting and a seed its run for good, so that a sweep can gain values and seeds.

SWEEP_HEADER=$'# plyline sweep, format 1\nrun\tseed\tsetting'
USUAL_SEEDS=3
# An error from so many is itself right to 2%.
SWEEP_SIMULATIONS=1000

setting_names=()
# By a setting's index in that, or "sweep" for the flags as typed: the assignments that bring its plan back.
declare -A plan_of=()
plan_in_use=''
# By the run's number.
run_setting=()

save_plan() {
    plan_of[$1]="flag_words=(${flag_words[*]@Q}) stream_flags=(${stream_flags[*]@Q}) train_flags=(${train_flags[*]@Q})"
    plan_of[$1]+=" epoch_steps=${epoch_steps:-} total_steps=${total_steps:-} net_steps=${net_steps:-}"
    plan_in_use=$1
}

use_plan() {
    [[ -n ${plan_of[$1]:-} && $1 != "$plan_in_use" ]] || return 0
    eval "${plan_of[$1]}"
    index_flags
    plan_in_use=$1
}

# use_run RUN: in a sweep, the flags and the plan become those of its setting.
use_run() {
    use_plan "${run_setting[$1]:-sweep}"
}

# Runs that are compared must differ only in what is swept.
check_sweep_continues() {
    local name
    if ! has_history "$training"; then
        ! is_sweep || is_on do-network-training || fail 2 "$training: the sweep has not been trained"
        rm -f -- "$training/sweep.tsv"
        return
    fi
    if ! is_sweep; then
        [[ ! -f $training/sweep.tsv ]] || fail 2 "$experiment is a sweep, and needs --sweep or --seeds"
        return
    fi
    [[ -f $training/sweep.tsv ]] || fail 2 "$experiment has runs that are no sweep's; name another experiment"
    for name in "${!flag[@]}"; do
        [[ $name != earlier-@($LEARNING_FLAGS|max-epoch|validation-share) ]] || refuse_changes "${name#earlier-}"
    done
}

# Sets run_seed and run_setting, and sweep_rows to all that sweep.tsv is to hold. Each seed has all its settings
# trained before the next, so that a sweep that is cut short is still even.
number_runs() {
    local file=$training/sweep.tsv run seed name setting
    local -A run_of=()
    sweep_rows=()
    if [[ -f $file ]]; then
        [[ $(head -n 2 -- "$file") == "$SWEEP_HEADER" ]] || fail 1 "$file: not a sweep's runs in format 1"
        mapfile -t sweep_rows < <(tail -n +3 -- "$file")
    fi
    for run in "${!sweep_rows[@]}"; do
        [[ ${sweep_rows[run]} == "$run"$'\t'+([0-9])$'\t'?* ]] || fail 1 "$file: the row of run $run is damaged"
        run_of[${sweep_rows[run]#*$'\t'}]=$run
    done
    add_values setting_names setting
    for ((seed = flag[seed]; seed < flag[seed] + ${flag[seeds]:-$USUAL_SEEDS}; seed++)); do
        for setting in "${!setting_names[@]}"; do
            name=$seed$'\t'${setting_names[setting]}
            run=${run_of[$name]:-${#sweep_rows[@]}}
            sweep_rows[run]=$run$'\t'$name
            run_seed[run]=$seed
            run_setting[run]=$setting
        done
    done
}

# plan_setting INDEX. The defaults that it chooses are its own.
plan_setting() {
    local script_arguments=("${script_arguments[@]}") recall_arguments=("${recall_arguments[@]}" --setting "$1")
    stream_flags=() train_flags=()
    parse_flags
    choose_defaults
    if is_on do-network-training; then
        check_usage
        need_training_files
        report_missing
        plan_runs
        prepare_start_model
        prepare_validation
    else
        choose_training_flags
        fit_length
        count_steps
    fi
    save_plan "$1"
}

has_setting_begun() {
    local run
    for run in "${!run_setting[@]}"; do
        ((run_setting[run] != $1)) || ! has_saved "$training/run_$run" || return 0
    done
    return 1
}

# try_setting INDEX: only the tools can judge their flags, so they take one step in a folder that is then removed.
try_setting() {
    local log=$experiment/logging/trial.log trial=$experiment/trial status=0 places=("${!place_device[@]}")
    use_plan "$1"
    rm -rf -- "$trial"
    start_trainer "$trial" "${flag[seed]}" "${places[0]}" --more-steps 1 >"$log" 2>&1
    wait $! || status=$?
    # That is a result, which its runs will report.
    [[ ! -e $trial/diverged ]] || status=0
    rm -rf -- "$trial"
    ((status == 0)) || fail_stage $status "the setting ${setting_names[$1]}"
}

# The length that suits the first setting's data, which plan_runs has chosen, serves them all.
plan_sweep() {
    local setting
    save_plan sweep
    for setting in "${!setting_names[@]}"; do
        plan_setting "$setting"
    done
    if is_on do-network-training; then
        say "the sweep has ${#run_seed[@]} runs, of which ${#place_device[@]} can train at once"
        set_stage 'checking the settings'
        for setting in "${!setting_names[@]}"; do
            has_setting_begun "$setting" || try_setting "$setting"
        done
        write_output "$training/sweep.tsv" printf '%s\n' "$SWEEP_HEADER" "${sweep_rows[@]}"
    fi
    use_plan sweep
}

# As ordo-rank --runs takes them.
print_final_nets() {
    local run name setting
    for run in "${!run_seed[@]}"; do
        use_run "$run"
        name_net "$run" "$total_steps"
        setting=${setting_names[run_setting[run]]}
        printf '%s,"%s",%s,%s\n' "$name" "${setting//\"/\"\"}" "${run_seed[run]}" "$(checkpoint_of "$name")"
    done
}

# An earlier report would be of other games.
report_sweep() {
    local json format=txt
    rm -f -- "$experiment"/sweep.{txt,json}
    write_output "$training/final_nets.csv" print_final_nets
    if json=$(become ordo-rank --quiet --average 0 --anchor master --draw-auto --cpus 1 --simulations $SWEEP_SIMULATIONS \
        --runs "$training/final_nets.csv" --threshold "$fewest_rated_games" --json -o "$experiment/sweep.txt" \
        "$training/out.pgn" 2>&1); then
        write_file "$experiment/sweep.json" <<<"$json"
        ! is_on json || format=json
        cat -- "$experiment/sweep.$format"
    elif [[ $ending == finished ]]; then
        report_failure "cannot compare the settings: ${json#*: error: }"
    fi
}
