#!/usr/bin/env bats
# shell/easy-train: whole experiments, and what becomes of them when they are interrupted.

load common
load pipelines
load experiments

@test "two runs yield a ranking of every net, and running it again changes nothing" {
    run -0 --separate-stderr easy_train --runs-per-gpu 2 --max_epoch 3 --network-save-period 2
    [[ $output == "$(<"$TRAINING/ordo.out")" && $output == *ERROR* ]]
    for net in run_{0,1}/nn-epoch{2,3}.bin; do
        [[ -f $TRAINING/$net && $output == *" $net "* && $(games_of "$net") == 4 ]]
    done
    [[ -f $TRAINING/run_1/training_finished && $(<"$TRAINING/stage") == finished && ! -e $TRAINING/out_temp.pgn ]]
    run -1 cmp -s "$TRAINING"/run_{0,1}/nn-epoch3.bin
    ordo-rank -q -a 0 -A master -D -s 200 --json -o table "$TRAINING/out.pgn" | cmp - "$TRAINING/ordo.json"
    cmp table "$TRAINING/ordo.out"
    # An epoch is 1,000 positions, which is 4 batches.
    ckpt-export --quiet "$TRAINING/run_0" --step 12 -o last.bin
    cmp last.bin "$TRAINING/run_0/nn-epoch3.bin"

    touch before
    run -0 --separate-stderr easy_train --runs-per-gpu 2 --max_epoch 3 --network-save-period 2
    [[ $output == "$(<"$TRAINING/ordo.out")" ]]
    [[ -z $(find "$TRAINING"/{run_*,out.pgn,rounds.tsv} -newer before) ]]
}

@test "killed at every stage, it ends with the nets and games of an unbroken experiment" {
    flags=(--max-epoch 3 --epoch-size 300k --validation-size 0
        --network-testing-games-per-net 24 --network-testing-games-per-round 12)
    easy_train "${flags[@]}" --experiment-name whole --do-network-testing false
    easy_train "${flags[@]}" --experiment-name whole
    whole=${TRAINING/experiment_e/experiment_whole}

    start_easy_train "${flags[@]}" --do-network-testing false
    eventually processes_named train-step
    stop_script KILL
    start_easy_train "${flags[@]}" --do-network-testing false
    eventually test -f "$TRAINING/run_0/nn-epoch1.safetensors"
    stop_script KILL
    easy_train "${flags[@]}" --do-network-testing false
    start_easy_train "${flags[@]}"
    eventually has_games "$TRAINING/out_temp.pgn" 3
    fails_with 1 "another copy is running" easy_train "${flags[@]}"
    stop_script TERM
    [[ $(<"$TRAINING/stage") == stopped ]]
    start_easy_train "${flags[@]}"
    eventually has_games "$TRAINING/out.pgn" 1
    stop_script KILL
    easy_train "${flags[@]}"

    for epoch in 1 2 3; do
        cmp {"$whole","$TRAINING"}/run_0/nn-epoch$epoch.bin
    done
    diff <(list_games "$whole/out.pgn") <(list_games "$TRAINING/out.pgn")
    [[ $(list_games "$TRAINING/out.pgn" | uniq | wc -l) == 72 ]]
}

@test "a round that was half put in place is counted once" {
    easy_train
    mv "$TRAINING"/rounds.tsv{,.next}
    cp "$TRAINING"/out{,_temp}.pgn
    mv "$TRAINING"/out.pgn{,.next}
    easy_train
    [[ $(games_in "$TRAINING/out.pgn") == 4 && ! -e $TRAINING/out_temp.pgn ]]
}

@test "an open round goes on in a workspace that has moved, and counts once if its settings have changed" {
    easy_train --workspace-path old
    mv old easy_train_data
    cp "$TRAINING/out.pgn" first.pgn
    reopen_round
    easy_train
    cmp first.pgn "$TRAINING/out.pgn"

    reopen_round
    run -0 easy_train --network-testing-nodes-per-move 60
    [[ $output == *"earlier games are dropped"* && $(games_of master) == 4 ]]
    [[ -z $(comm -12 <(grep MatchRun first.pgn | sort) <(sort "$TRAINING/out.pgn")) ]]
    [[ $(head -n 1 "$TRAINING/out.pgn") == '[Event '* ]]
}

@test "an open round does not wait for a net that was deleted" {
    easy_train --max-epoch 2 --do-network-testing false
    easy_train --max-epoch 2
    reopen_round
    rm "$TRAINING/run_0/nn-epoch1.bin"
    script shell/easy-train "${TINY_TESTS[@]}" --do-network-training false
    [[ $(games_of master) == 4 && $(games_of run_0/nn-epoch2.bin) == 4 ]]
}

@test "a list of rounds in format 1 says which nets have had their games" {
    easy_train --do-network-testing false --max-epoch 2
    [[ ! -e $TRAINING/out.pgn ]]
    cp "$OWN_DATA/pipelines/rounds-v1.tsv" "$TRAINING/rounds.tsv"
    script shell/easy-train "${TINY_TESTS[@]}" --do-network-training false
    [[ $(tail -n 1 "$TRAINING/rounds.tsv") == $'2\trun_0/nn-epoch2.bin\t4\t3' ]]
    [[ $(games_in "$TRAINING/out.pgn") == 4 ]]
}

@test "the three most promising nets get more games, and pruning keeps the best by rating" {
    easy_train --max-epoch 5 --do-network-testing false
    easy_train --max-epoch 5 --network-testing-games-per-net 2 --network-testing-max-games 4
    for net in $(ordo-rank -q -a 0 -A master -D -s 200 --next 3 --explore 1.5 "$TRAINING/out.pgn"); do
        [[ $(games_of "$net") == 4 ]]
    done

    easy_train --max-epoch 5 --network-testing-games-per-net 2 --keep-best-nets 2
    easy_train --max-epoch 5 --network-testing-games-per-net 2
    cd "$TRAINING"
    diff <(printf '%s\n' run_0/*.bin) <(grep -o 'run_0/[^ ]*' ordo.out | head -n 2 | sort)
    [[ $(find run_0 -name '*.safetensors' | wc -l) == 4 ]]
}

@test "a net with a lucky start does not get a better one pruned" {
    easy_train --max-epoch 2 --do-network-testing false
    {
        print_games run_0/nn-epoch1.bin 1-0 1-0 1-0 1-0 1-0 1-0 0-1 0-1
        print_games run_0/nn-epoch2.bin 1-0 1-0 1-0 1/2-1/2
    } >"$TRAINING/out.pgn"
    {
        head -n 2 "$OWN_DATA/pipelines/rounds-v1.tsv"
        printf '%s\trun_0/nn-epoch%s.bin\t%s\t%s\n' 1 1 8 1 2 2 4 5
    } >"$TRAINING/rounds.tsv"
    # So little trained, it loses its other games.
    easy_train --max-epoch 2 --network-testing-games-per-net 8 --keep-best-nets 1
    [[ -f $TRAINING/run_0/nn-epoch1.bin && ! -e $TRAINING/run_0/nn-epoch2.bin ]]
}

@test "after a change of baseline every net is played again, so that no ranking holds two masters" {
    easy_train --max-epoch 2
    cp "$TRAINING/out.pgn" first.pgn
    cp "$OWN_DATA"/nets/tiny.bin{,.shape} .
    run -0 easy_train --max-epoch 2 --baseline-net tiny.bin
    [[ $output == *"played again"* && $output != *master@* && $(games_of master) == 8 ]]
    cmp first.pgn "$TRAINING/earlier_1/out.pgn"

    # The same flags, and another net in the file.
    cp "$TRAINING/run_0/nn-epoch1.bin" tiny.bin
    cp "$TRAINING/run_0/nn-epoch1.bin.shape" tiny.bin.shape
    easy_train --max-epoch 2 --baseline-net tiny.bin
    [[ -f $TRAINING/earlier_2/out.pgn && $(games_of master) == 8 ]]
}

@test "games without signatures count until the flags name other players" {
    easy_train
    sed -i '/Signature /d' "$TRAINING/out.pgn"
    cp "$TRAINING/out.pgn" first.pgn
    easy_train
    cmp first.pgn "$TRAINING/out.pgn"
    easy_train --network-testing-nodes-per-move 60
    cmp first.pgn "$TRAINING/earlier_1/out.pgn"
}

@test "a net whose engine crashes, or whose games repeat, has no result and is not pruned" {
    easy_train --max-epoch 2 --do-network-testing false
    cat >engine <<'END'
#!/bin/sh
sed -u '/epoch1/,/^quit/ { /^position startpos/Q }' | net-uci | sed -u '/^info string/d'
END
    chmod +x engine
    fails_with 1 "nn-epoch1.bin has no result" easy_train --max-epoch 2 --engine-test ./engine --keep-best-nets 1
    ls "$TRAINING"/run_0/nn-epoch{1,2}.bin
    [[ $(grep -o 'run_0/[^ ]*' "$TRAINING/ordo.out") == run_0/nn-epoch2.bin ]]

    head -n 1 "$OWN_DATA/match/book.epd" >book.epd
    fails_with 1 "has no result from its 4 games" easy_train --experiment-name few --book book.epd
}

@test "an engine that ignores the nets fails the testing" {
    printf '#!/bin/sh\nsed -u /EvalFile/d | net-uci\n' >engine
    chmod +x engine
    fails_with 1 "did not load" easy_train --engine-test ./engine --max-restarts 0
    [[ ! -e $TRAINING/out.pgn ]]
}

@test "a second experiment starts from the best net, and does not take run_1 for run_10" {
    easy_train --runs 2 --do-network-testing false
    mv "$TRAINING"/run_{0,10}
    for winner in run_1 run_10; do
        for net in run_1 run_10; do
            [[ $net == "$winner" ]] && results=(1-0 1-0 1-0 0-1) || results=(1-0 0-1 0-1 0-1)
            print_games $net/nn-epoch1.bin "${results[@]}" "${results[@]}" "${results[@]}"
        done >"$TRAINING/out.pgn"
        easy_train --experiment-name $winner --start-from-experiment e --lr 0 --do-network-testing false
        cmp "${TRAINING/experiment_e/experiment_$winner}/run_0/nn-epoch1.bin" "$TRAINING/$winner/nn-epoch1.bin"
    done
}

@test "it starts from an engine's net, or from an experiment that has no ranking" {
    easy_train --do-network-testing false
    for start in "model=$TRAINING/run_0/nn-epoch1.bin" experiment=e; do
        easy_train --experiment-name "${start%=*}" "--start-from-$start" --lr 0 --do-network-testing false
        cmp {"${TRAINING/experiment_e/experiment_${start%=*}}","$TRAINING"}/run_0/nn-epoch1.bin
    done
}

@test "a trainer that is killed is restarted a bounded number of times" {
    start_easy_train --epoch-size 1e9 --max-restarts 1
    eventually processes_named train-step
    kill -KILL "$(processes_named train-step)"
    eventually grep -q 'restart 1 of 1' started.err
    eventually processes_named train-step
    kill -KILL "$(processes_named train-step)"
    ends_with 4
    grep -q 'error: run_0 failed: killed by SIGKILL.*out of memory' started.err
}

@test "a trainer that is out of memory says so, and is not restarted" {
    mkdir -p other/bin
    ln -s "$BUILD"/bin/* other/bin
    rm other/bin/train-step
    printf '#!/bin/sh\necho %q\nexit 1\n' '{"stopped_by":"out-of-memory"}' >other/bin/train-step
    chmod +x other/bin/train-step
    BUILD=$PWD/other run -4 easy_train
    [[ $output == *"run_0 failed: out of memory"* && $output != *restart* ]]

    # The words of an error decide nothing.
    printf '#!/bin/sh\necho "train-step: error: out of memory.binpack: cannot open" >&2\nexit 1\n' >other/bin/train-step
    BUILD=$PWD/other run -4 easy_train --max-restarts 1
    [[ $output == *'restart 1 of 1'* ]]
}

@test "a run that stops short exits 4, and bad data is named" {
    run -4 easy_train --additional-training-arg=--more-steps=2
    [[ $output == *"run_0 was stopped"* ]]
    echo nonsense >'my games.binpack'
    fails_with 4 "my games.binpack" easy_train --max-restarts 0
}

@test "an engine that cannot play fails the testing, and the training still finishes" {
    printf '#!/bin/sh\necho "cannot start" >&2\nexit 1\n' >broken
    chmod +x broken
    fails_with 1 "testing failed" easy_train --engine-test ./broken --max-restarts 1
    [[ -f $TRAINING/run_0/training_finished && $(<"$TRAINING/stage") == failed* ]]
    easy_train --forget engine-test
    [[ $(games_in "$TRAINING/out.pgn") == 4 ]]
}

@test "both timers end it with its work saved" {
    run -3 easy_train --epoch-size 1e9 --auto-exit-timeout 0:01 --experiment-name long
    nothing_runs
    run -0 easy_train --network-testing-games-per-net 1M --network-testing-games-per-round 1M \
        --auto-exit-timeout-on-training-finished 2
    nothing_runs
    [[ -f $TRAINING/run_0/training_finished && -f $TRAINING/out_temp.pgn ]]
}

@test "--max-time in a recipe ends it with status 0, and the next call continues" {
    echo 'max-time = 3.1' >recipe
    for _ in 1 2; do
        run -0 easy_train --epoch-size 1e9 --config recipe
        [[ $output == *'--max-time has run out'* ]]
        nothing_runs
    done
    grep -q 'resuming at step' "${TRAINING%/*}/logging/run_0.log"
    compgen -G "$TRAINING/run_0/nn-epoch0*.bin"
}
