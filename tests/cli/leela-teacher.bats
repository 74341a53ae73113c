#!/usr/bin/env bats
# A Leela net as the teacher of chunk-label, chunk-gen and distil.

load common
load pipelines

TEACHER=$OWN_DATA/nets/leela.pb.gz
POLICY=(--quiet --teacher "$TEACHER" --policy --max-plies 14 --threads 2)
# It has en passant, a promotion, castling and a repetition.
MOVES=(e2e4 a7a6 e4e5 d7d5 e5d6 g8f6 d6c7 e7e6 c7b8q f8e7 g1f3 e8g8 f3g1 f6e8 g1f3 e8f6 f3g1)

write_game() {
    printf '%s\n' '[Result "0-1"]' '' '1. e4 {book} a6 {book} 2. e5 {+0.3/5} d5 {-0.2/5} 3. exd6 Nf6 4. dxc7 e6 5. cxb8=Q Be7' \
        '6. Nf3 O-O 7. Ng1 Ne8 8. Nf3 Nf6 9. Ng1 0-1' >game.pgn
}

# records DATA: prints each as JSON.
records() {
    local folder
    folder=$(mktemp -d -p .)
    chunk-convert --quiet "$1" -o "$folder/"
    find "$folder" -name '*.gz' -print0 | sort -zV | xargs -0 python3 "$BATS_TEST_DIRNAME/leela_labels.py"
}

# answers MOVE...: net-eval's, before each move.
answers() {
    local ply
    for ((ply = 0; ply < $#; ply++)); do
        echo "startpos moves ${*:1:ply}"
    done | net-eval --json "$TEACHER"
}

# has_answers DATA ANSWERS: whether its records hold those, as the search's values and as the results.
has_answers() {
    jq -ne --slurpfile records <(records "$1") --slurpfile answers "$2" '
        def near(a; b): (a - b | fabs) < 1e-4;
        ($records | length) == ($answers | length) and ([$records, $answers] | transpose | all(. as [$r, $a] |
            $r.version == 6 and $r.best == $r.result and $r.best_index == $a.policy[0].index and
            near($r.best[0]; $a.value) and near($r.best[1]; $a.wdl[1]) and near($r.best[2]; $a.moves_left) and
            ($r.policy | length) == ($a.policy | length) and
            ($a.policy | all(near($r.policy["\(.index)"]; .probability)))))'
}

@test "records from PGN, from other games and from records hold net-eval's policy, value and moves left" {
    write_game
    answers "${MOVES[@]}" >answers.json
    chunk-convert game.pgn -o played.chunkpack
    chunk-convert played.chunkpack -o game.vf
    for input in game.pgn game.vf played.chunkpack; do
        chunk-label "$input" --teacher "$TEACHER" --json -o taught.tar >report
        has_answers taught.tar answers.json
        diff <(records taught.tar | jq -c '[.planes, .played_index]') <(records played.chunkpack | jq -c '[.planes, .played_index]')
        agreed=$(records taught.tar | jq -s 'map(select(.played_index == .best_index)) | length')
        jq -e ".scored == 17 and .compared == 17 and .agreed == $agreed and .warnings == []" report
    done
    chunk-label taught.tar --teacher "$TEACHER" --json -o again.tar | jq -e '.agreed == 17 and .agreement == 100'
}

@test "results can be kept, and games are written in the student's input format" {
    write_game
    chunk-convert game.pgn --net leela:input-format=5 -o played5.chunkpack
    chunk-label game.pgn --teacher "$TEACHER" --net leela:input-format=5 --keep-results -o taught5.chunkpack
    diff <(records taught5.chunkpack | jq -c '[.format, .planes, .result, (.policy | keys)]') \
        <(records played5.chunkpack | jq -c '[.format, .planes, .result, (.policy | keys)]')
    chunk-convert game.pgn -o played.chunkpack
    chunk-label played.chunkpack --teacher "$TEACHER" --keep-results -o taught.chunkpack
    diff <(records taught.chunkpack | jq -c '[.best, .result]') <(records taught5.chunkpack | jq -c '[.best, .result]')

    fails_with 1 'input format 5, and the teacher takes input format 1' \
        chunk-label played5.chunkpack --teacher "$TEACHER" -o out.tar
    fails_with 2 'give --keep-results' chunk-label played.chunkpack --teacher "$TEACHER" --deblunder -o out.tar
    fails_with 2 'inputs of the same records' chunk-label played.chunkpack game.pgn --teacher "$TEACHER" -o out.tar
    fails_with 2 '--nodes does not apply' chunk-label game.pgn --teacher "$TEACHER" --nodes 9 -o out.tar
    [[ $(echo out*) == 'out*' ]]
}

@test "labelling continues after a failure, but not with another setting" {
    local label=(chunk-label --teacher "$TEACHER" --threads 1 first.vf second.vf)
    chunk-gen --quiet --nodes 20 --max-plies 60 --games 12 -o first.vf
    printf '%0100d' 0 | tr 0 '\377' >second.vf
    run -1 "${label[@]}" -o parts.chunkpack
    cp first.vf second.vf
    fails_with 2 'other settings' "${label[@]}" --keep-results -o parts.chunkpack
    "${label[@]}" --json -o parts.chunkpack | jq -e '.resumed_positions > 0 and .scored + .resumed_positions == .positions'
    "${label[@]}" --threads 2 -o whole.chunkpack
    cmp parts.chunkpack whole.chunkpack
    [[ $(echo parts*) == parts.chunkpack ]]
}

@test "games by the policy are the same in any format and after any stop, and have chunk-label's labels" {
    chunk-gen "${POLICY[@]}" --random-plies 0 --games 2 -o parts.chunkpack
    chunk-gen "${POLICY[@]}" --random-plies 0 --games 5 -o parts.chunkpack --threads 1
    chunk-gen "${POLICY[@]}" --random-plies 0 --games 5 -o whole.chunkpack
    cmp parts.chunkpack whole.chunkpack
    chunk-gen "${POLICY[@]}" --random-plies 0 --games 5 -o games.vf
    chunk-label games.vf --teacher "$TEACHER" -o labelled.chunkpack
    diff <(records whole.chunkpack) <(records labelled.chunkpack)
    chunk-label games.vf --teacher "$TEACHER" -o labelled.vf
    cmp games.vf labelled.vf
    chunk-gen "${POLICY[@]}" games.vf -o roots.chunkpack
    diff <(records whole.chunkpack) <(records roots.chunkpack)
    chunk-gen "${POLICY[@]}" --random-plies 0 --games 1 --skip-plies 9 -o late.chunkpack
    diff <(records late.chunkpack) <(records whole.chunkpack | sed -n 10,14p)

    fails_with 2 'other settings' chunk-gen "${POLICY[@]}" --random-plies 0 --temperature 2 -o whole.chunkpack
    fails_with 2 'only a Leela net' chunk-gen --teacher "$OWN_DATA/nets/tiny.bin" --policy -o a.vf
    fails_with 2 '--nodes cannot go with --policy' chunk-gen "${POLICY[@]}" --nodes 5 -o a.vf
}

@test "moves are drawn as often as the policy and the temperature say" {
    echo '7k/8/8/8/8/8/P7/K7 w - - 0 1' >book.epd
    net-eval --json "$TEACHER" <book.epd >answer
    chunk-gen "${POLICY[@]}" --book book.epd --random-plies 0 --max-plies 1 --temperature 0.25 --games 400 -o games.plain
    grep -A 1 '^fen 7k/8/8/8/8/8/P7/K7 w' games.plain | sed -n 's/^move //p' | jq -R . >moves
    jq -e --slurpfile moves moves '(.policy | map(pow(.probability; 4)) | add) as $total | .policy | all(. as $one |
        (400 * pow(.probability; 4) / $total) as $expected |
        (($moves | map(select(. == $one.move)) | length) - $expected | fabs) < 4 * ($expected | sqrt) + 1)' answer
}

@test "distil teaches an NNUE" {
    script shell/distil --teacher "$TEACHER" --net chess768:hidden=16 --batch-size 256 --threads 1 --time 1 --games 2 \
        --nodes 20 --additional-gen-arg=--max-plies=60 --additional-stream-arg=--shuffle-memory=4M >result
    [[ $(net-eval --shape runs/distil/best.bin) == chess768:hidden=16 && $(games_in runs/distil/match.pgn) == 2 ]]
    grep -x 'teacher-nodes = 1' runs/distil/flags.txt
    run -1 compgen -G 'runs/distil/positions-*'
}

@test "distil teaches a Leela net, and the benchmark compares it with one that learns the moves" {
    local net=leela:filters=8,blocks=1
    run -0 --separate-stderr script tests/bench/leela-distil bench "$TEACHER" $net 1s --threads 1 --batch-size 16 \
        --test-positions 50 --games 2 --additional-testing-arg=-maxmoves --additional-testing-arg=5 \
        --training-recipe 'skip-factor=1 shuffle-buffer-size=256 validation-share=0 validation-size=0'
    chunk-label bench/distilled/test.chunkpack --teacher bench/distilled/best.pb.gz --json -o out.tar >report
    jq -e '.compared >= 50' report
    [[ ${lines[3]} == *"| $(jq -r '"\(.agreed) of \(.compared)"' report) |"* && ${lines[4]} == *" of $(jq .compared report) |"* ]]
    grep -Ex 'data-share = 0\.[0-9]+' bench/distilled/flags.txt
    [[ $(script shell/distil --quiet --run bench/distilled 2>&1) == "$(<bench/distilled/result.tsv)" ]]
    run -1 compgen -G 'bench/distilled/positions-*'
}
