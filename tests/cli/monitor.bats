#!/usr/bin/env bats
# run-watch and run-report.
# shellcheck disable=SC2030,SC2031,SC2034,SC2154  # "started" and "trainer" belong to training.bash.

load common
load training

# An experiment in "my exp", with two finished runs, a ranking and a round in play.
make_experiment() {
    local training="my exp/training"
    mkdir -p "$training"
    cp -r "$OWN_DATA/run-v1" "$training/run_10"
    pipeline --run "$training/run_2" --epochs 4 --epoch-size 2560 --log-every 2 --validate "$GAMES" \
        --validation-size 500 --validate-every 10 --quiet
    game() { printf '[Round "%s"]\n[White "%s"]\n[Black "%s"]\n[Result "%s"]\n\n%s\n\n' "$@" "$4"; }
    for player in run_2/nn-epoch1.bin run_2/nn-epoch3.bin '<script>alert(1)</script>'; do
        game 1 "$player" master 1-0
        game 1 master "$player" 1/2-1/2
    done >"$training/out_temp.pgn"
    game 1 run_10/nn-epoch1.bin master 1-0 | cat - "$training/out_temp.pgn" >"$training/out.pgn"
    ordo-rank -q -a 0 -A master -s 50 -p "$training/out.pgn" --json >"$training/ordo.json"
    printf 'playing \033]0;title\a round 2\n' >"$training/stage"
}

# fake_gpu COMMANDS: a stand-in for nvidia-smi.
fake_gpu() {
    mkdir -p mock
    printf '#!/bin/sh\n%s\n' "$1" >mock/nvidia-smi
    chmod +x mock/nvidia-smi
    PATH=$PWD/mock:$PATH
}

@test "run-watch --once prints an experiment as plain lines, and changes nothing" {
    make_experiment
    find "my exp" -printf '%p %s %T@\n' >before
    run -0 env -i "$BUILD/bin/run-watch" --once "my exp"
    [[ ${lines[1]} == "run_2: finished, step 40 (100%), epoch 4, "*" passes, loss "* && ${lines[2]} == "run_10: finished"* ]]
    [[ ${lines[3]} == "tester: playing ?]0;title? round 2" ]]
    [[ $output == *"round: run_2/nn-epoch3.bin against master: +1 =1 -0, Elo +191"* ]]
    [[ $output == *"run_10/nn-epoch1.bin: Elo >+"* && $output == *"master: Elo 0.0, 7 games"* ]]
    find "my exp" -printf '%p %s %T@\n' | cmp - before
}

@test "run-watch --json spells a bound and an error as ordo-rank and match-run do" {
    make_experiment
    run-watch --once --json "my exp" | jq -e '(.round[0] | has("elo_error")) and
        (.ranking | map(select(.run == "run_10").bound) == ["floor"])'
}

@test "run-watch --json has a live trainer's speed and load" {
    start_endless runs/a
    run-watch --once --json runs | jq -e --argjson id "$trainer" '.runs[0] | .name == "a" and .state == "training"
        and .process == $id and .samples_per_second > 0 and .seconds_left > 0 and .resident_bytes > 1e6'
}

@test "without a terminal run-watch follows a run from before its start, and is silent while nothing changes" {
    mkdir runs
    fake_gpu 'echo >>asked; echo "0, 97, 2048, 81920, Mock"'
    run-watch runs --interval 0.1 >log 3>&- &
    started=($!)
    eventually grep -q "no run yet" log
    pipeline --run a --steps 10
    mv a runs
    eventually grep -q "a: finished, step 10" log
    # A look asks the GPU last, so the next question ends one that has found no change.
    : >asked
    eventually test -s asked
    echo changed >runs/stage
    eventually grep -q "tester: changed" log
    [[ $(grep -c "a: finished" log) == 2 ]]
}

@test "an experiment and a climb that have only the table show the ratings of their games" {
    make_experiment
    mkdir -p climb/gen_1
    head -n 3 "$OWN_DATA/pipelines/climb-v1.tsv" >climb/climb.tsv
    sed s/master/gen_0/ "my exp/training/out.pgn" >climb/gen_1/gate.pgn
    expected=$(ordo-rank -q -a 0 -A master -D -s 200 --json -o climb/ordo.out "my exp/training/out.pgn" |
        jq -c '.players | map([.rating, .games])')
    cp climb/ordo.out "my exp/training"
    rm "my exp/training/ordo.json"
    for folder in "my exp" climb; do
        [[ $(run-watch --once --json "$folder" | jq -c '.ranking | map([.rating, .games])') == "$expected" ]]
    done
}

@test "GPU load comes from nvidia-smi, and one that fails or hangs is only a problem" {
    fake_gpu 'echo "0, 97, 2048, 81920, Mock, 80GB"; echo "1, [N/A], [N/A], [N/A], Other"'
    run-watch --once "$OWN_DATA/run-v1" | grep 'GPU 0 97%, memory 2.0 GiB of 80.0 GiB; GPU 1 load unknown$'
    run-watch --once --json "$OWN_DATA/run-v1" | jq -e '.machine.gpus[0].name == "Mock, 80GB"'
    fake_gpu 'echo "cannot talk to the driver"; exit 9'
    run-watch --once "$OWN_DATA/run-v1" | grep "^problem: nvidia-smi: 'cannot talk to the driver'"
    fake_gpu 'exec sleep 600'
    run-watch --once "$OWN_DATA/run-v1" | grep '^problem: nvidia-smi: no answer'
}

@test "the dashboard fills a terminal, follows a resize and the keys, and leaves on q" {
    command -v tmux >/dev/null || skip "tmux is not installed"
    make_experiment
    terminal() { tmux -u -f /dev/null -S terminal.sock "$@" 3>&-; }
    shows() { terminal capture-pane -p | grep -q -- "$1"; }
    terminal new-session -d -x 80 -y 24 "'$BUILD/bin/run-watch' 'my exp'; echo \$? >status"
    started=("$(terminal display-message -p '#{pid}')")
    eventually shows "Training loss"
    eventually shows "run_10 *finished"
    eventually shows "playing ?]0;title? round 2"
    run ! shows "Elo by epoch"
    terminal resize-window -x 140 -y 50
    eventually shows "Elo by epoch"
    eventually shows "<script>alert(1)</script>"
    run ! shows "Validation loss"
    terminal send-keys Right
    eventually shows "Validation loss"
    terminal send-keys q
    eventually grep -qx 0 status
}

@test "run-report writes one page that loads nothing, and a player named <script> stays text" {
    make_experiment
    run-report "my exp" "$OWN_DATA/run-v1" -o report.html --title '<b>'
    for chart in "Training loss" "Validation loss" "Elo" "Samples per second"; do
        grep -q "aria-label=\"$chart against" report.html
    done
    grep -q 'class="error"' report.html
    grep -q 'my exp/run_10' report.html
    grep -q '&#60;script&#62;alert(1)' report.html
    run ! grep -E '<script|<b>|<link|src=|href=|url\(' report.html
    run-report "my exp" "$OWN_DATA/run-v1" -o - --title '<b>' | cmp - report.html
}

@test "damaged lines of metrics are reported, and the rest is drawn" {
    cp -r "$OWN_DATA/run-v1" a
    printf 'junk\n{"step":12,"lo' >>a/metrics.jsonl
    run -0 run-report a -o report.html
    [[ $output == *"a/metrics.jsonl: ignored 1 damaged line" ]]
    grep -q '<polyline' report.html
}

@test "mistakes are named, and leave no report" {
    mkdir empty
    fails_with 2 "name one folder" run-watch
    fails_with 2 "--interval" run-watch empty --interval 0
    fails_with 1 "absent: cannot list" run-watch absent
    fails_with 1 "empty: not a run" run-watch --once empty
    fails_with 2 "--output" run-report empty
    fails_with 1 "empty: not a run" run-report "$OWN_DATA/run-v1" empty -o report.html
    [[ ! -e report.html ]]
}
