#!/usr/bin/env bats
# shell/distil: rounds of positions and training within a time, and what becomes of them when they are interrupted.

load common
load pipelines

TEACHER=$OWN_DATA/nets/tiny.bin
SMALL=(--net chess768:hidden=16 --batch-size 256 --threads 1 --nodes 20 --additional-stream-arg=--shuffle-memory=4M)
RUN=runs/distil

distil() {
    script shell/distil --teacher "$TEACHER" "${SMALL[@]}" --max-time 1 --games 0 "$@"
}

start_distil() {
    start_script shell/distil --teacher "$TEACHER" "${SMALL[@]}" --games 0 "$@"
}

result() {
    sed -n "s/^$1\t//p" $RUN/result.tsv
}

# progress COLUMN
progress() {
    awk -F '\t' -v name="$1" 'NR == 2 { while ($(++column) != name); } NR == 3 { print $column }' $RUN/progress
}

has_used() {
    [[ -f $RUN/progress ]] && (($(progress used) >= $1))
}

# timetable STATEMENTS: runs them on a clock that stands still, for 1000 s of which a quarter make positions.
timetable() (
    # shellcheck source=/dev/null
    source "$ROOT/shell/lib/timetable.bash"
    # shellcheck disable=SC2034  # The timetable uses them.
    total=1000000 data_share=250 margin=0
    eval "read_clock() { :; }; $1"
)

@test "it leaves a net, a match, a report and its teacher's record, and then only prints the result" {
    run -0 --separate-stderr distil --games 4 --train-width 8
    [[ $output == "$(<$RUN/result.tsv)" && $(result net) == "$PWD/$RUN/best.bin" ]]
    [[ $(net-eval --shape $RUN/best.bin) == chess768:hidden=16 && $(games_in $RUN/match.pgn) == 4 ]]
    [[ $(result games) =~ ^\+([0-9])\ =([0-9])\ -([0-9])$ ]]
    ((BASH_REMATCH[1] + BASH_REMATCH[2] + BASH_REMATCH[3] == 4))
    grep -q 'taught by tiny.bin' $RUN/report.html
    diff <(tail -n +2 $RUN/teacher.txt) - <<END
path = $TEACHER
sha256 = $(sha256sum <"$TEACHER" | cut -d ' ' -f 1)
shape = chess768:hidden=16
END
    jq -e '.state == "finished" and .net == "chess768:hidden=8" and .best_step == null' $RUN/run/outcome
    grep -x '# weight-decay = 0.01' $RUN/run/settings
    run -1 compgen -G "$RUN/positions-*"

    touch before
    [[ $(script shell/distil --quiet 2>&1) == "$(<$RUN/result.tsv)" ]]
    [[ -z $(find $RUN/{run,best.bin,match.pgn,result.tsv,progress} -newer before) ]]
    distil --games 6
    [[ $(games_in $RUN/match.pgn) == 6 && ! $RUN/best.bin -nt before ]]
}

@test "a larger time goes on from the net that there is, and another teacher or net is refused" {
    distil --init "$TEACHER"
    grep -q 'starting from the weights of' $RUN/log
    step=$(jq .step $RUN/run/outcome)
    cp $RUN/best.bin first.bin
    fails_with 2 'is not the teacher that' distil --teacher first.bin
    fails_with 2 '--net cannot change' distil --net chess768:hidden=32
    cp "$TEACHER"{,.shape} .
    distil --teacher tiny.bin --max-time $(($(progress used) / 1000 + 3))
    grep -q "resuming at step $(sed -E ':a; s/([0-9])([0-9]{3})($|,)/\1,\2\3/; ta' <<<"$step")" $RUN/log
    run -1 cmp -s first.bin $RUN/best.bin
}

@test "the time is divided by the share, in as few rounds as the file allows" {
    # shellcheck disable=SC2016  # They are for eval.
    {
        plan='plan_training; echo $is_last_round $allowed $training_left'
        [[ $(timetable 'margin=200000 used=1000; plan_data; echo $allowed') == 199000 ]]
        [[ $(timetable 'round_start=600000 used=600000; plan_data; echo $allowed') == 100000 ]]
    }
    [[ $(timetable "data_end=250000 used=250000 margin=1000; $plan") == 'true 749000 749000' ]]
    [[ $(timetable "data_end=100000 used=100000; $plan") == 'false 300000 750000' ]]
    [[ $(timetable "data_end=100000 used=350000; $plan") == 'false 50000 500000' ]]
    [[ $(timetable "data_end=248000 used=248000; $plan") == 'true 752000 752000' ]]
    [[ $(timetable "data_end=250000 used=2000000; $plan") == 'true 100 100' ]]
}

@test "a small --disk makes rounds of new positions, and a kill in any stage loses neither the run nor the clock" {
    start_distil --max-time 1h --disk 5M --data-share 0.9
    eventually grep -qs 'round 3: made' $RUN/distil.log
    fails_with 1 'another copy is running' distil
    stop_script TERM
    (($(grep -o 'made [0-9]*' $RUN/distil.log | cut -d ' ' -f 2 | sort -n | tail -n 1) * 32 <= 5 << 20))
    [[ $(grep -m 3 -o 'made [0-9]*' $RUN/distil.log | uniq | wc -l) -gt 1 ]]
    [[ ! -e $RUN/positions-1.bf && ! -e $RUN/positions-2.bf ]]

    start_distil --max-time 1h --disk 4G
    eventually grep -qs 'changed --disk' $RUN/distil.log
    eventually has_used $(($(progress used) + 2000))
    stop_script KILL
    used=$(progress used)

    start_distil --max-time 1h --data-share 0.01 --disk 5M
    eventually processes_named train-step
    stop_script KILL
    distil
    [[ -s $RUN/best.bin ]] && has_used "$used"
    jq -se 'map(.step) | . == sort' $RUN/run/metrics.jsonl
}

@test "data files can be the roots, and a teacher without a shape file is described" {
    cp "$TEACHER" bare.bin
    fails_with 2 'bare.bin' distil --teacher bare.bin
    distil --teacher bare.bin --teacher-net chess768:hidden=16 --games 2 'my games.binpack'
    [[ $(games_in $RUN/match.pgn) == 2 ]]
    grep -x "file = $PWD/my games.binpack" $RUN/flags.txt
}

@test "each round takes new roots" {
    start_distil --max-time 1h --disk 5M 'my games.binpack'
    eventually test -f $RUN/first-game-3
    stop_script TERM
    (($(tail -n 1 $RUN/first-game-3) > 0))
    (($(tail -n 1 $RUN/first-game-3) > $(tail -n 1 $RUN/first-game-2)))
}

@test "a bad book is found before the time is spent" {
    echo garbage >bad.epd
    fails_with 1 'bad.epd' distil --max-time 1h --games 2 --book bad.epd
}

@test "a wrong flag is found before the time is spent, and is not kept" {
    fails_with 2 'give --teacher' script shell/distil
    fails_with 2 'missing: the file absent.nnue' distil --teacher absent.nnue
    fails_with 2 'is not an NNUE' distil --net leela
    fails_with 2 'train-width' distil --train-width 17
    for tool in gen stream training; do
        fails_with 2 'no-such-flag' distil --max-time 1h --additional-$tool-arg=--no-such-flag
    done
    distil
    fails_with 2 'no-such-flag' distil --max-time 1h --additional-gen-arg=--no-such-flag
    run -1 grep no-such-flag $RUN/flags.txt
}

@test "a folder of other work is left alone, and so is progress in another format" {
    mkdir -p other $RUN
    echo mine >other/best.bin
    fails_with 2 'no folder of distil' distil --run other
    [[ $(ls -A other) == best.bin ]]
    echo '# plyline distil, format 2' >$RUN/progress
    fails_with 1 'not the progress of distil in format 1' distil
    grep -q 'format 2' $RUN/progress
}

@test "the benchmark plays each time's net, draws them, and keeps its rows" {
    bench=(tests/bench/elo-per-minute --folder curve --teacher "$TEACHER" --engine net-uci --opponent teacher
        --opponent "$TEACHER" --nodes 20 --games 4)
    script "${bench[@]}" --time 1s -- "${SMALL[@]}"
    touch before
    run -0 --separate-stderr script "${bench[@]}" --time 1s --time 2s -- "${SMALL[@]}"
    [[ $(grep -c '^| 0\.0' <<<"$output") == 4 && -z $(find curve/1s -newer before) ]]
    python3 -c 'import sys, xml.etree.ElementTree as tree; tree.parse(sys.argv[1])' curve/elo.svg
    grep -q 'against tiny.bin' curve/elo.svg
    fails_with 2 'other flags' script "${bench[@]}" --time 1s -- --lr 1
}
