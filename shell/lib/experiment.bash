# shellcheck shell=bash
# easy-train: checks the environment, and prepares the experiment's folder, engines, book and start model.

NET_EXTENSION='.@(nnue|bin|pb.gz)'
NET_FILES="run_+([0-9])/nn-epoch+([0-9])?(.+([0-9]))$NET_EXTENSION"
# The flags that decide what the runs learn, and those of the games.
LEARNING_FLAGS='@(net|training-dataset|@(batch|epoch)-size|seed|lr|gamma|*lambda|*-fen-skipping|start-from-*'\
'|additional-@(training|stream)-arg|config)'
GAME_FLAGS='@(engine*|build-*|after-export*|baseline-net|net-option|network-testing-*|additional-testing-arg|keep-best-nets)'

is_sweep() {
    is_given sweep || is_given seeds
}

# Prints the name of the checkpoint that is kept beside a net.
checkpoint_of() {
    # shellcheck disable=SC2295  # It is a pattern.
    printf '%s\n' "${1%$NET_EXTENSION}.safetensors"
}

# One position costs a Leela net what a thousand cost an NNUE, and lc0 has no Hash.
choose_defaults() {
    if [[ ${flag[net]} == leela* ]]; then
        default_nodes=100 longest_epoch=1000000
        default_flags batch-size 1024 network-testing-hash-mb 0
    else
        default_nodes=25000 longest_epoch=100000000
        default_flags batch-size 16384 network-testing-hash-mb 8
    fi
}

experiment_folder() {
    realpath -ms -- "${flag[workspace-path]}/experiments/experiment_$1"
}

# has_history TRAINING: whether it has been trained in, even if its checkpoints are now missing.
has_history() {
    local files=("$1"/run_*/{checkpoints,best}/step-* "$1"/run_*/nn-epoch* "$1"/@(out).pgn)
    ((${#files[@]})) || has_saved "$1"/run_*
}

# Beside a record in format 1, a call that only tested kept a record of its own.
merge_old_records() {
    local tested=$experiment/logging/args_dump_testing.txt trained=$experiment/logging/args_dump.txt lines=''
    [[ -f $tested ]] || return 0
    if [[ $tested -nt $trained ]]; then
        [[ ! -f $trained ]] || lines=$(flags_like "!($GAME_FLAGS)" "$(<"$trained")")
        write_file "$trained" <<<"$(head -n 1 -- "$tested" && flags_like "$GAME_FLAGS" "$(<"$tested")")"$'\n'"$lines"
    fi
    rm -- "$tested"
}

# Sets experiment, training and starts_afresh, and recalls the flags of an experiment that continues. A training that
# --resume-training false has begun is the one that was asked for, and goes on.
find_experiment() {
    is_given experiment-name || fail 2 "--experiment-name is required; see --help"
    [[ ${flag[experiment-name]} != */* ]] || fail 2 "--experiment-name cannot hold a slash"
    experiment=$(experiment_folder "${flag[experiment-name]}")
    training=$experiment/training
    starts_afresh=false
    if ! is_on resume-training && is_on do-network-training; then
        if is_same_training "$training/flags.txt" "@($LEARNING_FLAGS|sweep)"; then
            say "this same training began in $training, so it continues; remove its flags.txt to start afresh"
        else
            starts_afresh=true
        fi
    fi
    merge_old_records
    $starts_afresh || ! has_history "$training" || recall_flags "$experiment/logging/args_dump.txt"
    # From here on, the flags are those of the first setting.
    ! is_sweep || default_flags sweep-dir "$PWD"
}

check_usage() {
    local name starts=0
    is_on do-network-training || is_on do-network-testing || fail 2 "there is nothing to do with both training and testing off"
    ! is_on do-network-training || is_given training-dataset || fail 2 "--training-dataset is required; see --help"
    for name in base test; do
        ! is_given "engine-$name" || ! is_given "engine-$name-branch" ||
            fail 2 "give --engine-$name or --engine-$name-branch, not both"
    done
    ! is_given start-from-model || ((++starts))
    ! is_given start-from-experiment || ((++starts))
    ! is_on start-from-engine-test-net || ((++starts))
    ((starts <= 1)) || fail 2 "only one --start-from flag can be given"
    [[ ${flag[gpus]:-0} =~ ^[0-9]{1,3}(,[0-9]{1,3})*,?$ ]] || fail 2 "--gpus: '${flag[gpus]}' is not a list such as 0,1"
    ! is_sweep || ((${flag[keep-best-nets]} == 0)) || fail 2 "a sweep keeps one net of each run, so it takes no --keep-best-nets"
}

uses_engine() {
    is_on do-network-testing || { [[ $1 == test ]] && is_on start-from-engine-test-net; }
}

need_training_files() {
    need_files training-dataset validation-dataset config
    if $starts_afresh || ! has_start_model; then
        need_files start-from-model
        ! is_given start-from-experiment || [[ -d $(experiment_folder "${flag[start-from-experiment]}") ]] ||
            missing+=("the experiment ${flag[start-from-experiment]} in ${flag[workspace-path]}")
    fi
}

check_environment() {
    local side
    choose_build_folder
    if is_on do-network-training; then
        need_training_files
        # WSL2 has the second in place of the first.
        ! is_given gpus || [[ -e /dev/nvidiactl || -e /dev/dxg ]] ||
            missing+=("an NVIDIA GPU (without --gpus the CPU trains)")
    fi
    if is_on do-network-testing; then
        need_files baseline-net
        need_book network-testing-book
    fi
    for side in base test; do
        if uses_engine $side && ! is_given "engine-$side-branch"; then
            find_engine "${side}_engine" "${flag[engine-$side]:-${flag[engine]}}"
        fi
    done
    if is_given engine-base-branch || is_given engine-test-branch; then
        need_engine_builder
    fi
    report_missing
}

# A sweep has one for each net and source.
start_model_path() {
    local sum=''
    ! is_sweep || sum=_$(cksum <<<"${flag[net]} ${flag[start-from-experiment]:-} $(realpath -ms -- "${flag[start-from-model]:-/}")")
    printf '%s\n' "$experiment/start_models/start_model${sum%% *}.safetensors"
}

has_start_model() {
    [[ -f $(start_model_path) ]] && has_checkpoint "$training"/run_*
}

start_afresh() {
    local old=1 files=("$training"/!(flags.txt.part))
    if ((${#files[@]})); then
        ! is_on fail-on-experiment-exists || fail 2 "$experiment exists, and --resume-training is false"
        while [[ -e $training.old$old ]]; do
            ((++old))
        done
        mv -- "$training" "$training.old$old"
        say "moved the earlier training to $training.old$old"
    fi
    mkdir -p -- "$training"
    printf %s "${flag[record]}" | write_file "$training/flags.txt"
}

open_experiment() {
    is_on do-network-training || [[ -d $training ]] || fail 2 "$training: there is no such experiment to test"
    take_lock "$experiment/.lock"
    ! $starts_afresh || start_afresh
    mkdir -p -- "$training" "$experiment/logging"
    log_file=$experiment/logging/easy_train.log
    # A net's name gives its epoch, which is worked out from its step.
    ! has_checkpoint "$training"/run_* || refuse_changes net batch-size epoch-size
    check_sweep_continues
    follow_log "$experiment/logging/export.log"
    match_log=$experiment/logging/match.log
    follow_log "$match_log"
    ask games_of count-games "$training"
}

# After a tool has refused a flag. What has trained or played in this call has sound flags.
take_back_unused_flags() {
    local checkpoint of_training="!($GAME_FLAGS)" of_games=$GAME_FLAGS
    use_plan sweep
    [[ ! $training/out.pgn -nt $flags_file ]] || of_games=''
    for checkpoint in "$training"/run_*/checkpoints/step-*; do
        [[ ! $checkpoint -nt $flags_file ]] || of_training=''
    done
    take_back_flags "@($of_training|$of_games)"
}

prepare_engines() {
    local side
    for side in base test; do
        if uses_engine $side && is_given "engine-$side-branch"; then
            build_engine "${side}_engine" "${flag[engine-$side-branch]}" "$experiment/stockfish_$side" \
                "${flag[build-engine-arch]}" "${flag[build-threads]:-$(((CORES + 1) / 2))}"
        fi
    done
}

# Sets start_source to the checkpoint of its best net that is still there, or the net itself; or else to the newest run.
find_start_in_experiment() {
    local other net checkpoint
    other=$(experiment_folder "${flag[start-from-experiment]}")/training
    answer=()
    [[ ! -s $other/out.pgn ]] || ask answer list-best "$other"
    for net in ${answer[nets]:-}; do
        [[ -f $other/$net ]] || continue
        start_source=$(checkpoint_of "$other/$net")
        [[ -f $start_source ]] || start_source=$other/$net
        return
    done
    for checkpoint in "$other"/run_*/checkpoints/step-*.safetensors; do
        [[ $start_source -nt $checkpoint ]] || start_source=$checkpoint
    done
    [[ -n $start_source ]] || fail 1 "$other has no net to start from"
    start_source=${start_source%/checkpoints/*}
    say "$other has no ranking, so the run that saved last is taken"
}

find_start_in_engine() {
    start_source=$experiment/start_models/engine.nnue
    rm -f -- "$start_source"
    (cd -- "$experiment/start_models" && become timeout 60 "$test_engine") \
        <<<$'export_net engine.nnue\nquit' >/dev/null || true
    [[ -s $start_source ]] || fail 2 "--start-from-engine-test-net: $test_engine has no net, or no export_net command"
}

# The copy keeps every run's start the same, whatever becomes of the source.
prepare_start_model() {
    local start_source=${flag[start-from-model]:-} model
    is_given start-from-model || is_given start-from-experiment || is_on start-from-engine-test-net || return 0
    model=$(start_model_path)
    train_flags+=(--init "$model")
    ! has_start_model || return 0
    mkdir -p -- "${model%/*}"
    ! is_given start-from-experiment || find_start_in_experiment
    ! is_on start-from-engine-test-net || find_start_in_engine
    say "starting from $start_source"
    supervise ckpt-export --quiet --net "${flag[net]}" -o "$model" -- "$start_source"
}
