#!/usr/bin/env bats
# A cap on memory or descriptors, a closed pipe, and a long path.
# shellcheck disable=SC2030,SC2031  # Each test has its own list of started processes.

load faults

# rises_to_enough LIMIT FIRST STEP CAUSE COMMAND...: as prlimit's LIMIT rises, the command fails with one line
# that has the cause, a regular expression, until it succeeds.
rises_to_enough() {
    local value refusals=0
    for ((value = $2; refusals < 500; value += $3, ++refusals)); do
        run prlimit "--$1=$value" "${@:5}" --quiet
        echo "$1 $value: status $status: $output"
        ((status != 0)) || break
        [[ $status == 1 && ${#lines[@]} == 1 && ${#output} -lt 300 && $output =~ ': error: '.*($4) ]]
    done
    ((status == 0 && refusals > 0))
}

# rises_to_enough_memory FIRST_MB STEP_MB COMMAND...
rises_to_enough_memory() {
    need_plain_memory
    local first=$1
    # With less than its libraries need, none of the tool's own code runs.
    until prlimit "--data=$((first << 20))" "$3" --version; do
        (((first += 50) < 4000))
    done
    rises_to_enough data $((first << 20)) $(($2 << 20)) memory "${@:3}"
}

# unread COMMAND...: its standard output is a pipe whose reader has gone.
unread() (
    exec > >(:)
    wait $!
    "$@"
)

# trains_once_it_can BACK_END HIDDEN FIRST_MB
trains_once_it_can() {
    local net=chess768:hidden=$2
    batch-stream --net "$net" --batch-size 64 --batches 2 "$GAMES" -o stream
    train-step --net "$net" --backend "$1" --threads 2 --run capped --more-steps 1 stream
    cp -r capped free
    train-step --run free stream
    rises_to_enough_memory "$3" "$(sized 40 3)" train-step --run capped stream
    same_tensors capped free
}

@test "a trainer that lacks memory says so, and ends as an unbroken one once it has enough" {
    trains_once_it_can tuned 4096 100
    run -1 --separate-stderr prlimit --data=$((1 << 30)) train-step --net sf15.1:hidden=8192 --run wide --plan --json
    [[ $(jq -r .stopped_by <<<"$output") == out-of-memory ]]
}

@test "so does one on libtorch" {
    trains_once_it_can reference 2048 100
}

@test "so do the other tools, and they leave no part of a file" {
    local step
    step=$(sized 6 1)
    mkdir out
    rises_to_enough_memory 4 "$step" batch-stream --net sf15.1 --threads 2 --shuffle-memory 32M --batches 3 "$GAMES" -o out/a
    rises_to_enough_memory 4 "$step" batch-stream --net leela --threads 2 --batches 3 "$CHUNKS" -o out/b
    rises_to_enough_memory 4 "$step" chunk-convert "$GAMES" --shuffle -o out/c.bin
    rises_to_enough_memory 4 "$step" "${MATCH[@]}" -concurrency 2 -rounds 2 -pgnout out/d.pgn
    [[ $(ls -A out) == $'a\nb\nc.bin\nd.pgn' && $(grep -c '^\[Event' out/d.pgn) == 4 ]]
}

@test "a lack of descriptors is an error, and is not taken for a damaged checkpoint" {
    [[ ${PLYLINE_SANITIZER:-} != address ]] || skip "UBSan opens a pipe to check a type, and fails it without one"
    "${STREAM[@]}" "$GAMES" --batches 3 -o stream
    "${TRAIN[@]}" --run a --save-every 1 --more-steps 2 stream
    rises_to_enough nofile "$(sized 8 6)" "$(sized 2 1)" 'Too many open files' train-step --run a stream
    [[ $(saved_steps a) == "1 2 3" && -z $(find a -name '*.damaged') ]]
}

@test "a tool whose reader has gone ends quietly, with its files whole" {
    ends_quietly() {
        run --separate-stderr "-$1" unread "${@:2}" --quiet
        # shellcheck disable=SC2154  # run sets it.
        [[ -z $stderr ]]
    }
    ends_quietly 0 "${STREAM[@]}" "$GAMES"
    ends_quietly 141 chunk-convert "$GAMES" -o - --output-format plain
    ends_quietly 141 chunk-convert "$CHUNKS" -o - --output-format chunk-tar
    ends_quietly 141 chunk-stat "$GAMES"
    ends_quietly 141 ckpt-export "$OWN_DATA/nets/leela.pb.gz" -o -
    ends_quietly 141 net-eval "$OWN_DATA/nets/tiny.bin" <"$OWN_DATA/match/book.epd"
    ends_quietly 141 net-uci <<<uci
    ends_quietly 141 train-ctl "$OWN_DATA/run-v1" status
    ends_quietly 141 run-report "$OWN_DATA/run-v1" -o -
    ends_quietly 141 "${MATCH[@]}" -rounds 1G -pgnout file=-
    ends_quietly 141 "${MATCH[@]}" -rounds 10 -pgnout a.pgn
    [[ $(grep -c '^\[Event' a.pgn) == 20 ]]
    ends_quietly 141 ordo-rank a.pgn
}

@test "a trainer whose messages nobody reads trains on, and saves before it reports" {
    train() {
        "${STREAM[@]}" "$GAMES" | "${TRAIN[@]}" --run a --steps 4 --save-every 2 --json 2>&1
    }
    run -141 unread train
    [[ $(saved_steps a) == "2 4" && $(field a state) == finished ]]
}

@test "a run's path may have 300 characters, which no socket's address could hold" {
    local path
    path=$PWD/$(printf 'long name %.0s' {1..15})/$(printf '%0150d' 0)
    "${TRAIN[@]}" --run "$path" --listen --batch-size 16 --steps 1G 3>&- &
    started+=($!)
    train-ctl "$path" status --patience 10m
    batch-stream --to "$path" --batches 5 "$GAMES"
    train-ctl "$path" stop
    wait $!
    [[ $(saved_steps "$path") == 5 ]]
    ckpt-export "$path" -o "$path/$(printf '%0240d' 0).bin"
    run-report "$path" -o "$path/report.html"
    fails_with 1 'File name too long' "${TRAIN[@]}" --run "$(printf '%0300d' 0)" --steps 0
}
