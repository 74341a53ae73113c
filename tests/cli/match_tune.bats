#!/usr/bin/env bats
# match-tune, on an engine whose best values are known, and its tunes in run-watch and run-report.
# shellcheck disable=SC2030,SC2031

load common
load match_run_common

ENGINE=(-engine "cmd=$BUILD/tests/tunable-engine" depth=1)
RULES=(-resign movecount=1 score=500)
TUNE=(match-tune --parameters spsa.txt "${ENGINE[@]}" "${RULES[@]}")
# The same result every time.
EXACT=("${TUNE[@]}" -srand 1 -concurrency 1)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cat >spsa.txt <<'END'
Aspiration, int, 50, 0, 100, 10, 0.02
Futility, int, 200, 0, 400, 40, 0.02
Razor, int, 500, 100, 900, 80, 0.02
Contempt, int, 0, -50, 50, 10, 0.02
King's Safety, int, 100, 0, 200, 20, 0.02
History, int, 10000, 0, 20000, 2000, 0.02
LmrBase, float, 1, 0, 2, 0.2, 0.02
LmrDivisor, float, 2.5, 1, 4, 0.3, 0.02
END
}

teardown() {
    [[ -z ${tuner:-} ]] || kill -9 "$tuner" 2>/dev/null || true
}

# state_is FOLDER CONDITION
state_is() {
    jq -e "$2" "$1/tune.json" >/dev/null 2>&1
}

# start_slowly FLAG...: a tune in t, which has saved some iterations and has a long way to go.
start_slowly() {
    TUNABLE_LOG=log TUNABLE_DELAY=20 "${EXACT[@]}" --run t "$@" >out 3>&- &
    tuner=$!
    eventually state_is t '.iterations_done > 0'
}

@test "it finds the optimum in eight parameters, and match-run takes the result and confirms it" {
    "${TUNE[@]}" -srand 1 -concurrency 3 --iterations 800 --pairs-per 2 --run t >out
    # Each started a fifth of its range away.
    jq -e '[.parameters, [30, 280, 340, -20, 140, 14000, 0.6, 3.1]] | transpose |
        map((.[0].value - .[1]) / (.[0].max - .[0].min) | fabs) | debug | max < 0.06' t/tune.json
    [[ $(tail -n +3 out) == "$(jq -r '.parameters[] | "\(.name), \(.result)"' t/tune.json)" ]]
    eval "tuned=($(head -n 1 out))"
    # shellcheck disable=SC2154
    match-run "${ENGINE[@]}" "${tuned[@]}" "${ENGINE[@]}" "${RULES[@]}" -openings random=8 -srand 2 -rounds 100 \
        --json | jq -e '.pairings[0].elo > 150'
}

@test "engines stay running, each side has its values, and -pgnout keeps the pairs" {
    echo 'futility,200,0,400,40,0.02' |
        TUNABLE_LOG=log match-tune --parameters - "${ENGINE[@]}" "${RULES[@]}" -concurrency 1 --iterations 1 \
            --pairs-per 20 -pgnout file=games.pgn --json >out
    [[ $(grep -c '^pid' log) -le 6 ]]
    [[ $(grep 'name Futility' log | sort | uniq -c | awk '{ print $1, $NF }' | xargs) == '40 160 40 240' ]]
    [[ $(tag_values White games.pgn | head -n 4 | xargs) == 'plus minus plus minus' ]]
    wins=$(paste <(tag_values White games.pgn) <(tag_values Result games.pgn) | grep -cE 'plus.1-0|minus.0-1')
    jq -e --argjson wins "$wins" '.finished and .games == 40 and .wins == $wins and
        ((.parameters[0].value - 200 | fabs) - 0.8 * (.wins - .losses | fabs) | fabs) < 1e-9' out
}

@test "by default as many games are played at once as the cores allow for the engine's threads" {
    cores=$(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')
    [[ $cores == *,* ]] || skip "there is only one core"
    ! awk '$1 != "max" && $1 < 2 * $2' /sys/fs/cgroup/cpu.max 2>/dev/null | grep -q . || skip "the quota is one core"
    run -0 taskset -c "$cores" "${TUNE[@]}" --iterations 1
    [[ $output == *'playing 2 games at once'* ]]
    run -0 taskset -c "$cores" "${TUNE[@]}" --iterations 1 -each option.Threads=2
    [[ $output == *'playing 1 game at once'* ]]
}

@test "after kill -9 the same command ends as an unbroken tune does" {
    start_slowly --iterations 100 --pairs-per 3
    fails_with 1 'another match-tune is running' "${EXACT[@]}" --run t
    run-watch --once --json . | jq -e '.tunes[0] | .name == "t" and .state == "tuning" and .seconds_left > 0'
    kill -9 "$tuner"
    eventually all_ended log
    run-watch --once t | grep '^t: stopped, .* of 100 iterations'
    "${EXACT[@]}" --run t --iterations 100 --pairs-per 3 >continued 2>errors
    grep 'continuing after' errors
    "${EXACT[@]}" --run whole --iterations 100 --pairs-per 3 | cmp - continued
    cmp t/paths.json whole/paths.json
}

@test "a signal saves the tune and prints the values so far" {
    start_slowly --pairs-per 1 --json
    kill -TERM "$tuner"
    wait "$tuner" || status=$?
    [[ $status == 143 ]]
    jq -e '.finished == false and .iterations_done > 0' out
    cmp out t/tune.json
}

@test "without --run the same command finds its tune, and another leaves it alone" {
    "${TUNE[@]}" --iterations 5 >first
    cp -r tune-* kept
    run -0 --separate-stderr "${TUNE[@]}" --iterations 5 -concurrency 3 --quiet
    # shellcheck disable=SC2154
    [[ $output == "$(cat first)" && -z $stderr ]]
    folder=$(echo tune-*)
    "${TUNE[@]}" --iterations 5 -each depth=2
    [[ $(echo tune-* | wc -w) == 2 ]]
    diff -r kept "$folder"
}

@test "changed settings are logged or refused, and a flag that is left out keeps its value" {
    "${EXACT[@]}" --run t --iterations 4 --pairs-per 2 --alpha 0.5
    cp t/tune.json before
    fails_with 2 'too late to change the engine, its options or its limits' "${EXACT[@]}" --run t -each depth=2
    fails_with 2 'too late to change --iterations' "${EXACT[@]}" --run t --iterations 3
    fails_with 2 'began with --pairs-per 2' "${EXACT[@]}" --run t --pairs-per 3
    fails_with 2 'other parameters or values' "${EXACT[@]}" --run t --parameters t/tuned.txt
    cmp before t/tune.json
    run -0 "${TUNE[@]}" --run t --iterations 6 -openings random=6
    [[ $output == *'changed from here on: --iterations; the openings or the adjudication'* ]]
    state_is t '.games == 24 and .alpha == 0.5 and .seed == 1'
    "${EXACT[@]}" --run next --parameters t/tuned.txt --max-time 0
    [[ $(jq -c '[.parameters[].start]' next/tune.json) == "$(jq -c '[.parameters[].value]' t/tune.json)" ]]
}

@test "it replaces no file that is not a tune's" {
    mkdir a b
    echo mine | tee a/tune.json >b/tuned.txt
    fails_with 1 'a/tune.json: it is damaged, or is not a file of match-tune' "${EXACT[@]}" --run a
    fails_with 2 'would replace its tuned.txt' "${EXACT[@]}" --run b
    [[ $(cat a/tune.json b/tuned.txt | xargs) == 'mine mine' ]]
}

@test "a crash loses its game, and many stop the tune until the range is narrowed" {
    echo 'Aspiration, int, 50, 0, 100, 10, 0.02' >spsa.txt
    export TUNABLE_CRASH_ABOVE=55
    run -0 "${EXACT[@]}" --run few --iterations 1 --pairs-per 2
    [[ $output == *'forfeits and is restarted'*'it had option.Aspiration=60'* ]]
    state_is few '.breakdowns >= 2 and .parameters[0].value < 50'
    fails_with 1 'games ended in a crash' "${EXACT[@]}" --run many --iterations 20 --quiet
    echo 'Aspiration, int, 50, 0, 55, 10, 0.02' >spsa.txt
    "${EXACT[@]}" --run many
    state_is many '.finished'
}

@test "an engine that reads its options only once brings a warning, and restart=on tunes it" {
    "${EXACT[@]}" --iterations 5 --pairs-per 2 >expected
    export TUNABLE_READS_ONCE=1
    run -0 "${EXACT[@]}" --iterations 25
    [[ $output == *'seem to have no effect'*'restart=on'*'option.Aspiration=50 option.Futility=200 '* ]]
    "${EXACT[@]}" --iterations 5 --pairs-per 2 -each restart=on | cmp - expected
    run ! grep 'option.Aspiration=50 option.Futility=200 ' expected
}

@test "wrong flags and parameters are refused by name before anything is made" {
    fails_with 2 '-sprt is not for a tune' "${TUNE[@]}" -sprt elo0=0 elo1=5
    fails_with 2 '-rounds is not for a tune; it plays --iterations' "${TUNE[@]}" -rounds 10
    fails_with 2 '-games must be 2' "${TUNE[@]}" -games 1
    fails_with 2 '-engine exactly once' "${TUNE[@]}" "${ENGINE[@]}"
    fails_with 2 'did you mean --iterations?' "${TUNE[@]}" --iters 5
    fails_with 2 'both need standard output' "${TUNE[@]}" -pgnout file=-
    fails_with 2 'needs --parameters' match-tune "${ENGINE[@]}"
    fails_with 2 "'Razor' is also set by option.Razor=" "${TUNE[@]}" -each option.razor=300
    fails_with 2 "'Razer': the engine has no such option" "${TUNE[@]}" --parameters - <<<'Razer,200,100,900,9,0.002'
    fails_with 2 'may reach 0, but the engine takes a number from 100 to 900' "${TUNE[@]}" --parameters - \
        <<<'Razor,200,0,900,9,0.002'
    fails_with 2 'write int' "${TUNE[@]}" --parameters - <<<'Razor,float,200,100,900,9,0.002'
    fails_with 1 'standard input: line 1: it has 2 fields' "${TUNE[@]}" --parameters - <<<'Razor, 200'
    [[ $(ls) == spsa.txt ]]
}

@test "run-report and run-watch show each parameter of a tune" {
    "${EXACT[@]}" --run tunes/a --iterations 30 --pairs-per 1
    run-report tunes -o report.html
    [[ $(grep -c '<svg' report.html) == 9 ]]
    grep '<h2>King&#39;s Safety</h2>' report.html
    run -0 run-watch --once tunes
    [[ ${lines[1]} == 'a: finished, 30 of 30 iterations, 60 games' && ${lines[2]} == '  Aspiration: '*', from 50' ]]
    echo '{' >tunes/a/paths.json
    run-watch --once --json tunes | jq -e '(.tunes | length) == 1 and (.problems[0] | contains("paths.json"))'
}
