#!/usr/bin/env bats
# self-play and its learner: actors that come, stall and die, learners that are killed, and runs that repeat.

load common
load training

LEARN=(train-step --net tinychess:steps=2 --threads 1 --batch-size 64 --replay-size 128 --max-plies 20 --log-every 1)

# start_learner RUN FLAG...
start_learner() {
    "${LEARN[@]}" --run "$@" 2>learner.log 3>&- &
    learner=$!
    started+=("$learner")
}

# start_actor RUN FLAG...
start_actor() {
    self-play --games 4 --patience 60s --to "$@" 2>>actors.log 3>&- &
    actor=$!
    started+=("$actor")
}

# exits_with STATUS PROCESS
exits_with() {
    local status=0
    wait "$2" || status=$?
    cat learner.log actors.log
    echo "status $status"
    ((status == $1))
}

goes_on() {
    eventually has_reached run $(($(field run step) + 100))
}

# The clock ticks that a process has used.
ticks_of() {
    awk '{ print $14 + $15 }' "/proc/$1/stat"
}

is_idle() {
    local before
    before=$(ticks_of "$1")
    sleep 0.5
    (($(ticks_of "$1") - before <= 1))
}

# in_lockstep RUN FLAG...
in_lockstep() {
    start_learner "$@" --lockstep
    start_actor "$1"
    exits_with 0 "$learner"
    exits_with 0 "$actor"
    ckpt-export "$1" -o "$1.tinychess" --quiet
}

@test "the learner goes on when an actor is killed, paused or stopped, and says when it is starved" {
    start_learner run
    start_actor run
    first=$actor
    eventually has_reached run 1
    kill -KILL "$first"
    eventually grep -q 'warning: actor 1 .* died' learner.log

    start_actor run
    paused=$actor
    eventually grep -q 'actor 2 .* joins' learner.log
    goes_on
    kill -STOP "$paused"
    eventually grep -q 'starved: .* connected but send nothing: 1' learner.log
    start_actor run
    eventually grep -q 'actor 3 .* joins' learner.log
    goes_on
    kill -TERM "$actor"
    exits_with 143 "$actor"
    eventually grep -q 'actor 3 .* has finished' learner.log
    kill -CONT "$paused"
    goes_on

    kill -TERM "$learner"
    exits_with 143 "$learner"
    exits_with 0 "$paused"
    [[ $(grep -o 'seed [0-9a-f]*' learner.log | sort -u | wc -l) == 3 ]]
    diff <(grep -o 'seed [0-9a-f]*' learner.log) <(grep -o 'seed [0-9a-f]*' actors.log)
    grep -q 'in all: .* playing .*, learning .*, waiting .*; policy lag' learner.log
}

@test "the policy lag counts the steps since the weights that began a game" {
    # These games all begin with the first weights, and fill more batches than the run takes.
    start_learner run --lockstep --steps 120
    start_actor run --games 1024
    exits_with 0 "$learner"
    holds "$(metric run policy_lag | sort -g | tail -n 1) > 100"
}

@test "an actor sleeps while the learner is paused, and exits 1 when it is killed; the run then resumes" {
    start_learner run --save-every 20
    start_actor run
    eventually has_reached run 25
    train-ctl run pause
    eventually is_idle "$actor"
    kill -KILL "$learner"
    exits_with 1 "$actor"
    grep -q 'error: the trainer of run was killed' actors.log
    saved=$(saved_steps run | awk '{ print $NF }')

    start_actor run
    start_learner run --steps $((saved + 10))
    exits_with 0 "$learner"
    exits_with 0 "$actor"
    grep -q 'resuming at step' learner.log
    diff <(metric run step) <(seq $((saved + 10)))
    [[ $(grep -o 'seed [0-9a-f]*' actors.log | sort -u | wc -l) == 2 ]]
    run -0 self-play --to run --patience 0
    [[ $output == *'has reached its total'* ]]
}

@test "in lockstep the same commands give the same net, which net-eval and net-uci agree on" {
    in_lockstep one --steps 60
    in_lockstep two --steps 60
    in_lockstep other --steps 60 --discount 0.5
    cmp one.tinychess two.tinychess
    run -1 cmp -s one.tinychess other.tinychess

    fen='4k3/8/8/3q4/4P3/8/8/4K3 w - - 0 1'
    best=$(net-eval --json one.tinychess <<<"$fen" | jq -r '.policy[0].move')
    printf 'position fen %s\ngo nodes 1\n' "$fen" | net-uci one.tinychess | grep -x "bestmove $best"
    printf 'position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1\ngo nodes 2000\n' | net-uci one.tinychess | grep 'bestmove a1a8'
}

@test "a run goes from the tuned back end to libtorch in float16 and back, and only then holds a loss scale" {
    in_lockstep run --steps 3
    in_lockstep run --steps 6 --backend reference --precision float16
    grep -q 'reference back end, cpu, float16' learner.log
    grep -q 'reference back end, cpu, float16' actors.log
    grep -q optimizer.loss_scale run/checkpoints/step-000000006.safetensors
    in_lockstep run --steps 9 --forget backend,precision
    grep -q 'resuming at step 6' learner.log
    [[ $(grep -c optimizer.loss_scale run/checkpoints/step-000000009.safetensors) == 0 ]]
}

@test "in lockstep a second actor is refused" {
    start_learner run --lockstep
    start_actor run
    eventually has_reached run 1
    fails_with 1 'takes one actor' self-play --to run
}

@test "a few hundred steps teach the policy to beat a random mover" {
    in_lockstep run --steps 400 --batch-size 256 --max-plies 100 --lr 3e-3
    read -r _ _ wins losses _ < <(match-run -engine name=net cmd=net-uci option.EvalFile=run.tinychess \
        -engine name=random "cmd=$BUILD/tests/chess-opponent" args=random -each nodes=1 -rounds 10 \
        -openings random=4 -srand 1 --tsv)
    echo "won $wins, lost $losses"
    ((wins >= 12 && losses == 0))
}

@test "a net file of format 1 is read and written back, and a damaged one is refused" {
    gzip -dc "$OWN_DATA/nets/v1.tinychess.gz" >net.tinychess
    [[ $(net-eval net.tinychess <<<'7k/8/8/8/8/8/r7/7K w - - 0 1') == $'0.2500\t1.50\th1g1:1.0000\t7k/'* ]]
    # A value of 0.25 is 90 tan(1.5637541897 x 0.25) on lc0's scale.
    net-eval --json net.tinychess <<<'7k/8/8/8/8/8/r7/7K w - - 0 1' | jq -e '.centipawns == 37'
    # As the first release answered. If this changes, the rows have changed their meaning, and the format its version.
    [[ $(net-eval net.tinychess <<<'4k3/8/8/3q4/4P3/8/8/4K2R w K - 0 1') == *'e4d5:0.1731 e1g1:0.1527 e4e5:0.1348 '* ]]
    ckpt-export net.tinychess -o net.safetensors
    ckpt-export net.safetensors -o again.tinychess --table table.tsv --json >report.json
    jq -e --argjson bytes "$(wc -c <net.tinychess)" '24 + 4 * .weights.count == $bytes' report.json
    cmp net.tinychess again.tinychess
    diff table.tsv <(cut -f 4 table.tsv | net-eval again.tinychess)
    head -c 5000 net.tinychess >short.tinychess
    fails_with 1 'short.tinychess: truncated: the net ends early' net-eval short.tinychess
    printf x | dd of=net.tinychess bs=1 seek=5000 conv=notrunc
    fails_with 1 'net.tinychess: damaged: its size, checksum or values are wrong' net-eval net.tinychess
}

@test "mistakes are named" {
    fails_with 1 'no trainer listened' self-play --to nowhere --patience 0
    fails_with 2 'auto, cpu or cuda:N' self-play --to nowhere --device tpu
    fails_with 2 'there is no device cuda:99' "${LEARN[@]}" --run run --device cuda:99
    fails_with 2 'has no float16' "${LEARN[@]}" --run run --backend tuned --precision float16
    fails_with 2 'max-plies' "${LEARN[@]}" --run run --max-plies 0
    fails_with 2 'learns by self-play' train-step --net chess768 --run run --lockstep
    "${TRAIN[@]}" --run other --listen 2>/dev/null 3>&- &
    started+=($!)
    fails_with 2 'learns from data files' self-play --to other --patience 60s
}
