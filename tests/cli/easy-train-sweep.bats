#!/usr/bin/env bats
# shell/easy-train --sweep, and the comparison of ordo-rank --runs that it ends with.

load common
load pipelines
load experiments

EXPERIMENT=${TRAINING%/*}
CONTINUED=(shell/easy-train --experiment-name e)

setting_of() {
    sed -nE "s/^(# )?$2 = //p" "$TRAINING/run_$1/settings"
}

# print_record NET WINS LOSSES
print_record() {
    # shellcheck disable=SC2046  # Each result is a word.
    print_games "$1" $(yes 1-0 | head -n "$2") $(yes 0-1 | head -n "$3")
}

@test "a sweep trains each setting from each seed, plays the final nets alike, and reports on them" {
    run -0 --separate-stderr easy_train --sweep net.hidden=8,16 --sweep 'optimizer-group="layer*:lr-scale=2,weight-decay=0"' \
        --seeds 2 --seed 7 --max-epoch 2 --runs 2 --network-testing-max-games 8
    [[ $output == "$(<"$EXPERIMENT/sweep.txt")" && $output == *'net.hidden=16 optimizer-group=layer*:lr-scale=2,weight-decay=0'* ]]
    for run in 0 1 2 3; do
        [[ $(setting_of $run seed) == $((7 + run / 2)) && $(setting_of $run net) == chess768:hidden=$((8 + run % 2 * 8)) ]]
        [[ $(setting_of $run optimizer-group) == 'layer*:lr-scale=2,weight-decay=0' ]]
        [[ $(games_of run_$run/nn-epoch2.bin) == 4 && ! -e $TRAINING/run_$run/nn-epoch1.bin ]]
    done
    loss=$(jq -s 'map(select(.step == 8).validation_loss) | add / 2' "$TRAINING"/run_{0,2}/metrics.jsonl)
    jq -e --argjson loss "$loss" '(.settings | map(.games) == [8, 8]) and (.settings[] | select(.setting | test("=8 ")) |
        (.runs | map(.seed) == [7, 8]) and (.validation_loss / $loss - 1 | fabs) < 1e-4)' "$EXPERIMENT/sweep.json"

    touch before
    run -0 --separate-stderr script "${CONTINUED[@]}" --json --do-network-training false
    [[ $output == "$(<"$EXPERIMENT/sweep.json")" && -z $(find "$TRAINING"/{run_*,out.pgn} -newer before) ]]
}

@test "a run of a sweep is the run that its flags give alone, also after a kill and from another folder" {
    cp 'my games.binpack' 'other, games.binpack'
    # The swept value is the default, which the net's spelling leaves out.
    echo 'net.activation = crelu' >recipe
    flags=(--do-network-testing false --epoch-size 20k --validation-size 0)
    easy_train "${flags[@]}" --experiment-name alone --seed 43 --batch-size 128 --additional-stream-arg=--min-pieces=12
    start_easy_train "${flags[@]}" --training-dataset "$ROOT/examples/sample.binpack" --seeds 2 --sweep batch-size=256,128 \
        --sweep 'data="other, games.binpack"' --sweep min_pieces=12 --config recipe --sweep net.activation=screlu
    eventually test -d "$TRAINING/run_1"
    stop_script KILL
    mkdir elsewhere
    cd elsewhere
    script "${CONTINUED[@]}" --workspace-path ../easy_train_data --do-network-testing false
    cmp ../{"${TRAINING/experiment_e/experiment_alone}/run_0","$TRAINING/run_3"}/nn-epoch1.bin
}

@test "a sweep gains values and seeds without training a run twice, and nothing else may change" {
    run -0 easy_train --sweep lr=0.001 --seeds 1
    [[ $output == *'cannot tell'* ]]
    touch before
    run -0 script "${CONTINUED[@]}" --sweep lr=0.002,0.001 --seeds 2
    [[ -z $(find "$TRAINING/run_0" -newer before) && $(games_of master) == 16 ]]
    [[ $(tail -n +3 "$TRAINING/sweep.tsv" | xargs) == '0 42 lr=0.001 1 42 lr=0.002 2 43 lr=0.002 3 43 lr=0.001' ]]
    [[ $(setting_of 2 lr) == 0.002 && $(setting_of 3 lr) == 0.001 ]]
    fails_with 2 '--gamma cannot change' script "${CONTINUED[@]}" --gamma 0.5
    fails_with 2 '--max-epoch cannot change' script "${CONTINUED[@]}" --max-epoch 2
    fails_with 2 'is a sweep' script "${CONTINUED[@]}" --forget sweep,seeds
}

@test "a wrong key or value in any setting is refused before anything trains" {
    fails_with 2 'did you mean optimizer' easy_train --sweep optimizr=adam,sgd
    fails_with 2 'as --seeds' easy_train --sweep seed=1,2
    fails_with 2 '--sweep net.hidden=wide' easy_train --sweep net.hidden=8,wide
    fails_with 2 'the file absent.binpack' easy_train --sweep 'training-dataset=my games.binpack,absent.binpack'
    fails_with 2 'the setting optimizer=best' easy_train --sweep optimizer=adam,best
    fails_with 2 'the setting min-pieces=few' easy_train --sweep min-pieces=4,few
    [[ ! -e $TRAINING/run_0 && ! -e $EXPERIMENT/trial ]]
    easy_train --do-network-testing false
    fails_with 2 "no sweep's" easy_train --sweep lr=1,2
}

@test "a setting that diverges is reported without a result, and losses by another measure are not shown" {
    run -4 easy_train --sweep lambda=1,0.5 --sweep lr=default,1e39 --seeds 1 --runs 2
    [[ $output == *'lambda=1 lr=1e39: no result'* && $output == *'short of games: 2 runs'* ]]
    jq -e '.settings | map(.verdict) == ["best", "cannot-tell", "no-result", "no-result"] and
        (map(.validation_loss != null) == [true, false, false, false])' "$EXPERIMENT/sweep.json"
}

@test "ordo-rank --runs calls a setting worse only beyond the luck between runs" {
    {
        print_record a1 120 80 && print_record a2 130 70 && print_record a3 110 90
        print_record b1 100 100 && print_record b2 125 75 && print_record b3 105 95
        print_record c1 50 150 && print_record c2 60 140 && print_record c3 55 145
    } >games.pgn
    printf '%s\r\n' a{1,2,3} b{1,2,3} c{1,2,3,4} | sed -E 's/^(.)(.)/&;"w=\1,1";\2/' >runs.csv
    run -0 ordo-rank --quiet -a 0 -A master -D -z 200.24 --runs runs.csv --json -o report.txt games.pgn
    # The mean of 400 log10(wins / losses).
    jq -e '.settings | map(.verdict) == ["best", "within-luck", "worse"] and (.[0].elo - 70.95 | fabs) < 0.05' <<<"$output"
    grep -E '^ +3 .* 3/4 +600 +- +w=c,1$' report.txt
    grep '^w=b,1: within luck: 35.6 Elo behind' report.txt
    grep '^w=c,1: worse' report.txt

    grep -F ';1' runs.csv >one.csv
    ordo-rank --quiet -a 0 -A master -D --runs one.csv -o report.txt games.pgn
    grep '^w=c,1: cannot tell' report.txt
    echo 'a2;"w=a,1";1' >>one.csv
    fails_with 1 "one.csv: line 4: 'w=a,1' has the seed 1 twice" ordo-rank --runs one.csv games.pgn
}

@test "nets that all lose every game are not called equal" {
    for net in a1 a2 b1 b2; do
        print_record $net 0 10
        echo "$net,${net:0:1},${net:1}" >>runs.csv
    done >games.pgn
    run -0 ordo-rank --quiet -a 0 -A master -D --runs runs.csv games.pgn
    [[ $output == *'b: cannot tell'* && $output == *'4 nets won or lost every game'* ]]
}
