#!/usr/bin/env bats
# shell/leela-train: nightly calls on a directory that changes, and calls that are interrupted.

load common
load pipelines

SHAPE=(--num_filters 8 --num_residual_blocks 1 --se_ratio 2)
TINY=(--dataset_path chunks --batch_size 16 --shuffle_buffer_size 256 --skip_factor 2 --num_workers 1 --threads 1
    --validation-share 0.3 --validation-size 32)

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    match-run -engine name=a cmd=net-uci -engine name=b cmd=net-uci -each depth=1 -openings random=8 -srand 1 \
        -games 1 -rounds 30 -maxmoves 20 -pgnout file=games.pgn &>/dev/null
    chunk-convert --quiet games.pgn -o all/
}

# add_chunks FIRST COUNT
add_chunks() {
    local all=("$BATS_FILE_TMPDIR"/all/*.gz)
    mkdir -p chunks
    cp "${all[@]:$1:$2}" chunks/
}

leela_train() {
    script shell/leela-train "${TINY[@]}" "$@"
}

@test "three nights, with chunks added and removed between, continue one run" {
    add_chunks 0 15
    leela_train "${SHAPE[@]}" --save_dir run --more-steps 20 --learning_rate 0.01

    add_chunks 15 10
    head -c 100 "$(find chunks -name '*.gz' | head -n 1)" >chunks/being-written.gz
    run -0 leela_train "${SHAPE[@]}" --save_dir run --more-steps 20 --learning_rate 0.01
    [[ $output == *'from step 20 to 40'* ]]

    rm chunks/being-written.gz
    find chunks -name '*.gz' | sort | head -n 8 | xargs rm
    run -0 --separate-stderr leela_train --save_dir run --more-steps 20 --learning_rate 0.01
    printf -v net 'run/nets/step-%09d.pb.gz' "$(ckpt-export --quiet --json run -o chosen.pb.gz | jq .step)"
    [[ $output == "$PWD/$net" && ! -e run/target ]]
    [[ $(jq -s -c 'map(.step)' run/metrics.jsonl) == '[0,20,40,60]' ]]
    jq -s -e '.[3].validation_policy_loss < .[0].validation_policy_loss' run/metrics.jsonl
    cmp run/latest.pb.gz "$net"
    cmp run/latest.pb.gz chosen.pb.gz
    net-eval run/latest.pb.gz <<<'4k3/8/8/8/8/8/8/3QK3 w - - 0 1'
}

@test "flags that are left out keep their values, and a change is logged" {
    add_chunks 0 30
    flags=("${SHAPE[@]}" --lr 1e-5 --seed 3 --newest-games 20)
    leela_train "${flags[@]}" --save_dir whole --more-steps 6
    leela_train "${flags[@]}" --save_dir run --more-steps 3
    script shell/leela-train --save_dir run --more-steps 3
    [[ $(train-ctl run cursor) == "$(train-ctl whole cursor)" ]]
    jq -es 'last | .step == 6 and .lr == 1e-5' run/metrics.jsonl
    script shell/leela-train --save_dir run --more-steps 1 --forget lr --skip-factor 1 --quiet
    grep 'changed --skip-factor: 2 -> 1' run/leela-train.log
    jq -es 'last.lr > 1e-4' run/metrics.jsonl
}

@test "a default is not recorded as a flag that was given" {
    add_chunks 0 5
    script shell/leela-train --net leela:filters=1,blocks=1,se-ratio=0,value-channels=1 --save-dir run chunks --more-steps 1 \
        --threads 1 --skip-factor 1 --validation-share 0
    jq -es 'last.samples == 1024' run/metrics.jsonl
    run -1 grep batch-size run/flags.txt
}

@test "a run without a record of flags keeps its batch size, its seed and its held-out games" {
    add_chunks 0 30
    leela_train "${SHAPE[@]}" --save_dir run --more-steps 1 --seed 3 --lr 1e-5 --validation-share 0.02
    rm run/flags.txt
    echo "validate = \"$PWD/run/validation.stream\"" >>run/settings
    script shell/leela-train --dataset-path chunks --save_dir run --more-steps 1 --threads 1
    [[ $(grep -cxE 'batch-size = 16|seed = 3|validation-share = 0.02' run/flags.txt) == 3 ]]
    jq -es 'last | .samples == 32 and .lr == 1e-5' run/metrics.jsonl
}

@test "a call's length suits the data, and missing checkpoints are refused" {
    add_chunks 0 3
    planned=$(batch-stream --plan --net leela --batch-size 128 --validation-share 0 chunks | jq .steps)
    ((planned < 8192))
    start_script shell/leela-train "${TINY[@]}" "${SHAPE[@]}" --save_dir long --batch-size 128 --validation-share 0
    eventually grep -qsx "$planned" long/target
    stop_script TERM

    leela_train "${SHAPE[@]}" --save_dir run --more-steps 1
    rm run/checkpoints/*
    cp -a run before
    fails_with 1 'checkpoints are missing' leela_train --save_dir run
    diff -r -x leela-train.log before run
}

@test "the best weights are exported, under their own step, once the last are clearly worse" {
    add_chunks 0 30
    leela_train "${SHAPE[@]}" --save_dir run --more-steps 20 --lr 0.01
    run -0 leela_train --save_dir run --more-steps 20 --lr 3
    best=$(train-ctl run status --json | jq .best_step)
    [[ $best -lt 40 && $output == *'taking the best weights'* && $(readlink run/latest.pb.gz) == nets/step-*0$best.pb.gz ]]
    ckpt-export --quiet --best run -o - | cmp - run/latest.pb.gz
}

@test "a killed call is finished by the next, with the net of an unbroken one" {
    add_chunks 0 30
    flags=("${SHAPE[@]}" --more-steps 100 --mixed_precision --additional-training-arg=--save-every=10
        --additional-training-arg=--average-every=3)
    leela_train "${flags[@]}" --save_dir whole
    start_script shell/leela-train "${TINY[@]}" "${flags[@]}" --save_dir run
    eventually compgen -G 'run/checkpoints/step-*[1-9]0.safetensors'
    trainer=$(processes_named train-step)
    kill -KILL "$trainer"
    ends_with 1
    run -0 leela_train "${flags[@]}" --save_dir run
    [[ $output == *'finishing an interrupted call'* ]]
    cmp run/latest.pb.gz whole/latest.pb.gz
}

@test "pt_train.py's flags reach the trainer, and an exported net can start a run" {
    add_chunks 0 30
    leela_train "${SHAPE[@]}" --save_dir run --more-steps 1 --learning_rate 0.25 --max_grad_norm 3 --q_ratio 0.5 \
        --policy_loss_weight 2 --value_loss_weight 4 --moves_left_loss_weight 8 --mixed_precision
    for line in 'lr = 0.25' 'clip-norm = 3' 'q-ratio = 0.5' 'net = leela:filters=8,blocks=1,se-ratio=2'; do
        grep -qxF "$line" run/settings
    done
    jq -s -e '.[1] | .loss - 2 * .policy_loss - 4 * .value_loss - 8 * .moves_left_loss | fabs < 1e-3' run/metrics.jsonl
    run -0 leela_train --quiet --save_dir tuned --more-steps 1 --init run/latest.pb.gz
    [[ $output == "$PWD/tuned/nets/step-000000001.pb.gz" ]]
    grep -q '^net = leela:filters=8,blocks=1' tuned/settings
}

@test "mistakes are named, and leave no call to finish" {
    fails_with 2 "--save-dir is required" leela_train
    fails_with 2 "missing: the file chunks" leela_train --save_dir run
    mkdir chunks
    fails_with 2 "--save-dir is inside chunks" leela_train --save_dir chunks/run
    fails_with 1 "chunks" leela_train --save_dir run
    add_chunks 0 30
    run -2 leela_train "${SHAPE[@]}" --save_dir run --additional-training-arg=--optimizer=none
    [[ ! -e run/target ]]
    run -1 leela_train "${SHAPE[@]}" --save_dir run --init "$OWN_DATA/leela/games.pgn"
    [[ ! -e run/target ]]
    fails_with 1 "another copy is running" flock run/.lock "$ROOT/shell/leela-train" "${TINY[@]}" --save_dir run
}

@test "under --quiet a damaged file is an error on stderr, or a count in the log" {
    add_chunks 0 5
    { head -c -8 chunks/training.1.gz && printf 12345678; } >chunks/bad.gz
    touch -d yesterday chunks/bad.gz
    flags=("${SHAPE[@]}" --save_dir run --more-steps 1 --validation-share 0 --quiet)
    run -1 leela_train "${flags[@]}"
    [[ $output == *'batch-stream: error: chunks/bad.gz: damaged'* ]]
    run -0 leela_train "${flags[@]}" --skip-damaged
    [[ $output == "$PWD/run/nets/step-000000001.pb.gz" ]]
    grep -q 'skipped 1 damaged file' run/leela-train.log
}

@test "--more-steps beats a recipe file's" {
    add_chunks 0 5
    echo 'more-steps = 1' >recipe
    run -0 leela_train "${SHAPE[@]}" --save_dir run --config recipe --more-steps 3 --validation-share 0
    [[ -f run/nets/step-000000003.pb.gz && $output != *warning* ]]
}

@test "a target of format 1 is finished, also with too few games to hold one out" {
    add_chunks 0 1
    mkdir run
    cp "$OWN_DATA/pipelines/target-v1" run/target
    run -0 leela_train "${SHAPE[@]}" --save_dir run --validation-share 0.001
    [[ -f run/nets/step-000000003.pb.gz ]]
}

FINE_TUNE=(--init "$OWN_DATA/nets/leela.pb.gz" --player a --threads 1 --num-workers 1 --batch-size 16
    --additional-training-arg=--validate-every=1000)

@test "a net is fine-tuned on one player's compressed PGN, and measured on whole held-out games" {
    gzip -c "$BATS_FILE_TMPDIR/games.pgn" >'my games.pgn.gz'
    run -0 --separate-stderr script shell/leela-train --save-dir run "${FINE_TUNE[@]}" --validation-share 0.5 --lr 0.003 'my games.pgn.gz'
    [[ $output == "$PWD"/run/nets/step-*.pb.gz && $stderr == *'held-out move accuracy: '*' before, '*' after, gain '* ]]
    jq -e '.all_moves | .games >= 10 and .gain.margin > 0 and (.after.value - .before.value - .gain.value | fabs) < 1e-9' run/accuracy.json

    # The same games and the same count of hits, by other tools.
    chunk-convert --quiet 'my games.pgn.gz' --player a -o rest.tar --validation-output held.tar --validation-share 0.5 --json >split.json
    [[ $(jq -c '.outputs[1] | [.games, .positions]' split.json) == "$(jq -c '.all_moves | [.games, .positions]' run/accuracy.json)" ]]
    hits=$(paste <(chunk-convert --quiet held.tar -o - --output-format plain | sed -n 's/^move //p') \
        <(script-flags list-held-out held.tar share 1 moves 9999 | net-eval run/latest.pb.gz | cut -f 4 | cut -d : -f 1) |
        awk '$1 == $2 {++hits} END {print hits + 0}')
    jq -e ".all_moves | (.after.value * .positions | round) == $hits" run/accuracy.json

    cp run/accuracy.json first.json
    run -0 script shell/leela-train --save-dir run
    [[ $output == *'is enough for these games'* && $output != *chunk-convert:* && $output != *train-step:* ]]
    [[ $output == *'as before'*' --player '* && $output != *'as before'*--skip-factor* ]]
    cmp run/accuracy.json first.json
    fails_with 2 'was fine-tuned from another net' script shell/leela-train --save-dir run --init run/latest.pb.gz
    run -0 script shell/leela-train --save-dir run "${FINE_TUNE[@]}" 'my games.pgn.gz' "$BATS_FILE_TMPDIR/games.pgn"
    [[ $output == *'seen before'*'is enough for these games'* ]]
    fails_with 2 '--player cannot change from a to b' script shell/leela-train --save-dir run --player b
    fails_with 2 '--validation-share cannot change' script shell/leela-train --save-dir run --validation-share 0.9
    echo '<html>Not found</html>' >page.pb.gz
    fails_with 1 "with the text '<html>Not found" net-eval page.pb.gz
    fails_with 2 'add body=attention' script shell/leela-train --save-dir other --net leela:layers=2 'my games.pgn.gz'
}

@test "a fine-tune continues after a kill, and takes up new games" {
    mkdir games
    cp "$BATS_FILE_TMPDIR/games.pgn" games/
    flags=("${FINE_TUNE[@]}" games --quiet --validation-size 32 --additional-training-arg=--save-every=10)
    script shell/leela-train --save-dir whole "${flags[@]}"
    grep -qx 'lr = 0.0001' whole/settings
    start_script shell/leela-train --save-dir run "${flags[@]}"
    eventually compgen -G 'run/checkpoints/step-*[1-9]0.safetensors'
    # It may have finished already.
    kill -KILL "${script_process:?}" || true
    wait "$script_process" || true
    eventually nothing_runs
    script shell/leela-train --save-dir run "${flags[@]}"
    cmp run/latest.pb.gz whole/latest.pb.gz
    cmp run/accuracy.json whole/accuracy.json

    sed 's/"bob"\|"carol"/"a"/' "$OWN_DATA/leela/players.pgn" >games/new.pgn
    script shell/leela-train --save-dir run --quiet
    grep 'new.pgn: skipped 2 games of other players' run/leela-train.log
    (($(train-ctl run status --json | jq .saved_step) > $(train-ctl whole status --json | jq .saved_step)))
}

@test "mistakes with PGN are named, and are not remembered" {
    add_chunks 0 1
    pgn=$OWN_DATA/leela/players.pgn
    run -1 script shell/leela-train --quiet --save-dir run "${SHAPE[@]}" --player Ann "$pgn"
    [[ $output == *"did you mean 'Ann_B'"* && ! -e run/flags.txt && ! -e run/target ]]
    fails_with 2 '--player applies only to PGN' leela_train --save-dir run --player a
    fails_with 2 'chunks is not PGN' leela_train --save-dir run "$pgn"
    fails_with 2 'is not a file or a folder' script shell/leela-train --save-dir run <(cat "$pgn")
    fails_with 2 'do not apply to PGN' script shell/leela-train --save-dir run "$pgn" --min-age 1h
}
