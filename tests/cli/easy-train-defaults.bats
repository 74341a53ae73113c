#!/usr/bin/env bats
# shell/easy-train: what it does with the flags that are left out, and what it never loses.

load common
load pipelines
load experiments

RECORD=${TRAINING%/*}/logging/args_dump.txt
UNTESTED=(shell/easy-train --experiment-name e --do-network-testing false)
SMALL=("${UNTESTED[@]}" --training-dataset 'my games.binpack' --net chess768:hidden=16 --batch-size 256 --threads 1)
# With much weight on their results, a few hundred games are soon overfitted.
OVERFITTING=(--lambda 0.5 --lr 0.01 --additional-training-arg=--weight-decay=0)

@test "flags that are left out keep their values, also in another folder, and give an unbroken experiment's net" {
    echo 'min-pieces = 12' >recipe
    flags=(--lr 0.01 --additional-training-arg=--schedule=constant --seed 5 --early-fen-skipping 30 --config recipe
        '--additional-stream-arg=--max-score=300' --do-network-testing false)
    easy_train "${flags[@]}" --max-epoch 2 --experiment-name whole
    easy_train "${flags[@]}"
    mkdir elsewhere
    cd elsewhere
    run -0 script "${UNTESTED[@]}" --workspace-path ../easy_train_data --max-epoch 2
    [[ $(grep changed <<<"$output") == 'easy-train: changed --max-epoch: 1 -> 2' ]]
    cmp ../{"${TRAINING/experiment_e/experiment_whole}","$TRAINING"}/run_0/nn-epoch2.bin
}

@test "--forget returns the script's flags and the trainer's to their defaults" {
    easy_train --do-network-testing false --gamma 0.5 --additional-training-arg=--warmup-steps=3
    run -0 script "${UNTESTED[@]}" --max-epoch 2 --forget gamma,additional_training_arg --forget warmup-steps
    [[ $output == *'changed --gamma: 0.5 -> none'* ]]
    run -1 grep -E 'gamma = 0.5|warmup-steps = 3' "$TRAINING/run_0/settings"
    fails_with 2 "'gama' is no flag" script "${UNTESTED[@]}" --forget gama
}

@test "a flag that a tool refuses is not kept, and what has trained keeps its own" {
    fails_with 2 Nonsense easy_train --lr 0.25 --engine-test-option Nonsense=1
    fails_with 2 --nonsense easy_train --max-epoch 2 --lr 0.5 --additional-stream-arg=--nonsense
    easy_train --max-epoch 2
    grep -x 'lr = 0.25' "$TRAINING/run_0/settings"
    [[ $(games_of run_0/nn-epoch2.bin) == 4 ]]
}

@test "a round that is played does not vouch for the flags of the training" {
    easy_train --do-network-testing false
    mkdir -p other/bin
    ln -s "$BUILD"/bin/* other/bin
    rm other/bin/train-step
    printf '#!/bin/sh\nuntil [ -s %s ]; do sleep 0.1; done\nexit 2\n' "$TRAINING/out.pgn" >other/bin/train-step
    chmod +x other/bin/train-step
    BUILD=$PWD/other run -2 easy_train --max-epoch 2 --seed 9 --nodes 60
    [[ $(grep -cxE 'max-epoch = 1|seed = 42|network-testing-nodes-per-move = 60' "$RECORD") == 3 ]]
}

@test "the plan fits the data, is chosen once, and yields to a flag" {
    planned=$(batch-stream --plan --net chess768 --batch-size 4096 'my games.binpack' | jq .steps)
    ((planned < 10000))
    script "${SMALL[@]}" --batch-size 4096 --net chess768:hidden=8
    train-ctl "$TRAINING/run_0" status --json | jq -e ".state == \"finished\" and (.step / $planned - 1 | fabs) < 0.1"
    [[ -f $TRAINING/run_0/nn-epoch10.bin ]]
    run -0 script "${UNTESTED[@]}" --training-dataset "$ROOT/examples/sample.binpack"
    [[ $output != *'training chess768'* ]]

    run -4 script "${SMALL[@]}" --experiment-name short --batch-size 4096 --max-epoch 2 \
        --additional-training-arg=--more-steps=1
    grep -x "steps = $((planned / 2 * 2))" "${TRAINING/experiment_e/experiment_short}/run_0/settings"
}

@test "it validates on held-out games, also when the training data is named for that, and keeps the best weights" {
    cp 'my games.binpack' same.binpack
    run -0 script "${SMALL[@]}" "${OVERFITTING[@]}" --validation-dataset same.binpack --max-epoch 6 --epoch-size 100k \
        --additional-training-arg=--validate-every=10
    [[ $output == *'same.binpack is trained on'* ]]
    jq -es 'map(select(.validation_loss)) | last.validation_loss > 2 * last.loss' "$TRAINING/run_0/metrics.jsonl"
    best=$(sed -n 's/.* than its best, which are //p' <<<"$output")
    ckpt-export --quiet --best "$TRAINING/run_0" -o best.bin
    cmp best.bin "$TRAINING/$best"
    run -1 cmp -s best.bin "$TRAINING/run_0/nn-epoch6.bin"
}

@test "the best checkpoint outlasts the newer ones, and an experiment without a ranking hands it on" {
    script "${SMALL[@]}" "${OVERFITTING[@]}" --max-epoch 30 --epoch-size 10k --network-save-period 1 \
        --lambda 0 --additional-training-arg=--validate-every=1M --additional-training-arg=--warmup-steps=300
    best=$(jq -s 'map(select(.validation_loss and .step > 0)) | min_by(.validation_loss).step' "$TRAINING/run_0/metrics.jsonl")
    ((best < 28 * 40))
    jq -es 'map(select(.step > 0).validation_loss | values) | last > 1.1 * min' "$TRAINING/run_0/metrics.jsonl"
    [[ $(find "$TRAINING/run_0/checkpoints" -type f | wc -l) == 3 ]]
    ckpt-export --quiet --step "$best" "$TRAINING/run_0" -o best.bin
    script "${SMALL[@]}" --experiment-name next --start-from-experiment e --lr 0 --max-epoch 1 --epoch-size 256
    cmp best.bin "${TRAINING/experiment_e/experiment_next}/run_0/nn-epoch1.bin"
}

@test "several validation files are filtered like the training data, and their samples counted once" {
    chunk-convert --quiet "$ROOT/examples/sample.binpack" --head 600 -o first.binpack --validation-output second.binpack \
        --validation-share 0.5
    easy_train --do-network-testing false --validation-size 100k --validation-dataset first.binpack second.binpack
    count=$(sed -nE 's/.*validating on ([0-9,]+) .*/\1/p' "${TRAINING%/*}/logging/run_0.log" | tr -d ,)
    ((count > 100 && count < 600))
    grep -x 'validation-share = 0' "$RECORD"
}

@test "a stop by a signal or by train-ctl exports the net that the run has reached" {
    for stop in signal train-ctl; do
        rm -rf easy_train_data
        start_easy_train --do-network-testing false --epoch-size 1e9 --validation-size 0
        eventually test -s "$TRAINING/run_0/metrics.jsonl"
        if [[ $stop == signal ]]; then
            stop_script TERM
        else
            train-ctl "$TRAINING/run_0" stop
            ends_with 4
        fi
        ckpt-export --quiet "$TRAINING/run_0" -o reached.bin
        cmp reached.bin "$TRAINING"/run_0/nn-epoch0.*[1-9].bin
    done
}

@test "a run that ends between two epochs is named by its decimals, and played" {
    run -4 easy_train --additional-training-arg=--more-steps=3 --validation-size 0
    [[ $(games_of run_0/nn-epoch0.7.bin) == 4 ]]
}

@test "missing checkpoints are refused, and nothing changes" {
    easy_train
    mv "$TRAINING/run_0/checkpoints" unmounted
    mkdir "$TRAINING/run_0/checkpoints"
    cp -a "$TRAINING" before
    fails_with 1 'checkpoints are missing' easy_train --max-epoch 2 --lr 0.5
    diff -r before "$TRAINING"
    grep -x 'max-epoch = 1' "$RECORD"
    rm -r "$TRAINING/run_0"
    fails_with 1 'checkpoints are missing' easy_train
}

@test "a tool's warning reaches the user once, and --nnue-pytorch-branch is only warned of" {
    run -0 easy_train --do-network-testing false --runs 2 --additional-training-arg=--average-cap=3 \
        --nnue-pytorch-branch a/b/c
    [[ $(grep -c 'warning: train-step: --average-cap has no effect' <<<"$output") == 1 ]]
    [[ $(grep -c 'warning: --nnue-pytorch-branch has no effect' <<<"$output") == 1 && -f $TRAINING/run_1/nn-epoch1.bin ]]
}

@test "an experiment in format 1 goes on with its stream and settings, and no longer validates on its training data" {
    mkdir -p easy_train_data/experiments
    cp -r "$OWN_DATA/pipelines/experiment-v1" "${TRAINING%/*}"
    sed 's/^engine = .*/engine = mine/; s/^seed = 42/seed = 1/' "$RECORD" >"${RECORD%.txt}_testing.txt"
    touch -d yesterday "$RECORD"
    before=$(train-ctl "$TRAINING/run_0" cursor)
    run -0 script "${UNTESTED[@]}" --max-epoch 2
    [[ $output != *warning* && $(train-ctl "$TRAINING/run_0" cursor) == "${before%%:*}":* ]]
    grep -x 'engine = mine' "$RECORD"
    for setting in 'lambda = 0.25' 'weight-decay = 0.01' 'seed = 42' 'steps = 8'; do
        grep -Ex "(# )?$setting" "$TRAINING/run_0/settings"
    done
    jq -es 'last | .step == 8 and (has("validation_loss") | not)' "$TRAINING/run_0/metrics.jsonl"
}
