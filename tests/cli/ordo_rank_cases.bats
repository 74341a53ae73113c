#!/usr/bin/env bats
# ordo-rank beside the reports that Ordo 1.2.6 wrote for the same arguments.

load common

# run_case NAME: runs that row of cases.tsv here, with its reports going to ./expected.
run_case() {
    ORDO=$PLYLINE_TEST_DATA/rating/ordo
    IFS=$'\t' read -r _ ORDO_STATUS ARGUMENTS < <(grep "^$1"$'\t' "$ORDO/cases.tsv")
    mkdir -p expected
    ln -sf "$ORDO"/*.pgn "$ORDO"/*.csv .
    local words
    mapfile -t words < <(xargs printf '%s\n' <<<"$ARGUMENTS")
    run --separate-stderr ordo-rank "${words[@]}"
}

@test "every case that is not a weakness of Ordo's gives its status and its reports" {
    need_outside_data
    local name report simulations points compared=0
    for name in $(tail -n +2 "$PLYLINE_TEST_DATA/rating/ordo/cases.tsv" | cut -f 1); do
        [[ $name != @(p-refused|p-forced-sim|d-forced|g-lost-all) ]] || continue
        echo "case $name"
        run_case "$name"
        [[ $status == "$ORDO_STATUS" && -z $output ]]
        # With fixed anchors Ordo stops short: moving both anchors by 2000 changes its own answer by 0.03.
        points=0.01
        [[ $name != t-multi-anchors ]] || points=0.02
        simulations=0
        [[ ! $ARGUMENTS =~ -s\ ([0-9]+) ]] || simulations=${BASH_REMATCH[1]}
        for report in "$ORDO/expected/$name".*; do
            [[ $report != *.stderr ]] || continue
            echo "report $report"
            python3 "$BATS_TEST_DIRNAME/same_as_ordo.py" "expected/${report##*/}" "$report" "$simulations" "$points"
            ((++compared))
        done
    done
    ((compared >= 30))
    [[ ! -e expected/d-refused.txt ]]
}

# Ordo starts everyone at 2300, and with anchors around that it settles. These are its ratings then, and an
# independent solve by Newton's method gives the same four decimals.
@test "fixed anchors give the ratings that Ordo reaches when it does not stop short" {
    need_outside_data
    printf '%s\n' 'Houdini 1.5,2400' 'Naum 4.2,2200' >anchors.csv
    ordo-rank -q -m anchors.csv -W -N 4 -c ours.csv "$PLYLINE_TEST_DATA/rating/ordo/tournament.pgn"
    awk -F , -v list='2400 2358.2004 2334.4014 2287.6989 2287.6989 2217.2292 2217.2292 2200' '
        BEGIN { count = split(list, expected, " ") }
        NR > 1 && ($3 - expected[NR - 1]) ^ 2 < 0.002 ^ 2 { ++close_enough }
        END { exit close_enough != count }' ours.csv
}

@test "a perfect loser that makes Ordo exit gets the bound that Ordo gives when forced" {
    need_outside_data
    run_case p-refused
    [[ $status == 0 ]]
    grep -F 'Arasan 12.2      < :  1672.7 ' expected/p-refused.txt
    run_case g-lost-all
    [[ $status == 0 ]]
    grep -E 'run_2/nn-epoch0.nnue +< :' expected/g-lost-all.txt
    cmp expected/g-lost-all.groups.txt "$ORDO/expected/g-lost-all.groups.txt"
}

@test "a perfect loser keeps its row under simulations" {
    need_outside_data
    run_case p-forced-sim
    grep -E 'Arasan 12.2 +< : +1672.7 +[0-9.]+ +0.0 +10 ' expected/p-forced-sim.txt
}

@test "forced groups are each centred, as in Ordo" {
    need_outside_data
    run_case d-forced
    python3 "$BATS_TEST_DIRNAME/same_as_ordo.py" expected/d-forced.txt "$ORDO/expected/d-forced.txt" 0 0.01
}
