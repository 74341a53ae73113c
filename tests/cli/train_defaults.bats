#!/usr/bin/env bats
# What a run does with no flags: it fits the data, validates, keeps its best weights, and loses nothing.
# shellcheck disable=SC2030,SC2031,SC2034,SC2154  # The variables are those of training.bash, and each test has its own.

load common
load training

# setting RUN NAME: the value in force.
setting() {
    sed -n "s/^\(# \)\?$2 = //p" "$1/settings"
}

# Results alone, with no decay, are soon learnt game by game.
OVERFIT=(--lambda 0 --weight-decay 0 --lr 1e-2 --schedule constant --validate-every 10)

@test "with no flag a run on the shipped sample ends by itself, in a net far stronger than material" {
    batch-stream --net chess768 "$ROOT/examples/sample.binpack" | train-step --net chess768 --run a 2>log
    grep 'usable positions; the defaults for that are .*--epochs .*--lambda .*--weight-decay' log
    grep 'validation loss .* passes' log
    [[ $(field a state) == finished ]]
    (($(metric a validation_loss | wc -l) >= 10))
    holds "$(field a passes) < 100"
    ckpt-export a -o a.bin
    match-run --quiet --tsv -engine name=a option.EvalFile=a.bin -engine name=material -each cmd=net-uci nodes=1000 \
        -openings random=8 -srand 1 -rounds 40 -maxmoves 120 >result
    holds "$(cut -f 6 result) > 300"
}

@test "much data gets the home recipe, and a flag always wins" {
    pipeline --run home --data-size 1e12 --more-steps 1
    [[ "$(setting home lambda) $(setting home weight-decay) $(setting home epochs)" == "0.25 0.01 40" ]]
    [[ "$(setting home lr) $(setting home save-every) $(setting home cooldown-from)" == "1e-3 10m " ]]
    pipeline --run own --wdl 0.5 --weight-decay 0 --steps 3 --schedule cosine --validate-every 2
    [[ "$(setting own wdl) $(setting own weight-decay) $(setting own lambda)$(setting own cooldown-from)" == "0.5 0 " ]]
    [[ $(metric own step | xargs) == "0 2 3" ]]
    run -0 run-report own -o -
    [[ $output == *--wdl* && $output != *--lambda* && $output == *Passes* ]]
}

@test "the defaults are chosen once, whatever becomes of the data" {
    pipeline --run a --more-steps 5
    cp a/settings before
    "${STREAM[@]}" "$ROOT/examples/sample.binpack" | "${TRAIN[@]}" --run a --more-steps 5
    cmp before a/settings
}

@test "--plan tells the length that a run then takes" {
    "${STREAM[@]}" "$GAMES" --plan >plan
    pipeline --run a --more-steps 4
    [[ $(field a total_samples) == "$(jq .samples plan)" && $(setting a data-size) == "$(jq .positions plan)" ]]
    holds "($(field a passes) * $(jq .positions plan) - 1024) ^ 2 < 1e-6"
}

@test "the same games are held out on every transport, by every seed, and for a Leela net too" {
    pipeline --run ring --steps 1 2>log
    grep "validating on [0-9,]* samples that the stream holds out" log
    "${STREAM[@]}" "$GAMES" --seed 7 | cat | "${TRAIN[@]}" --run relay --steps 1
    "${TRAIN[@]}" --run listener --steps 1 --listen --batch-size 256 3>&- &
    started=($!)
    "${STREAM[@]}" "$GAMES" --shard 1/2 --to listener
    wait $!
    [[ $(for run in ring relay listener; do metric $run validation_loss | head -n 1; done | uniq | wc -l) == 1 ]]

    match-run --quiet -engine name=a -engine name=b -each cmd=net-uci depth=1 -openings random=8 -srand 1 \
        -games 1 -rounds 60 -maxmoves 20 -pgnout file=games.pgn
    chunk-convert games.pgn -o games.chunkpack
    batch-stream --net leela --batch-size 8 --shuffle-buffer-size 64 games.chunkpack | cat |
        train-step --net leela:filters=8,blocks=1 --run leela --steps 1 --validation-size 64
    (($(metric leela validation_loss | wc -l) == 2))
}

@test "validation is filtered as training is, and a sample that comes again counts once" {
    chunk-convert "$GAMES" --head 2000 -o held.binpack
    chunk-convert held.binpack --early-fen-skipping 59 -o late.txt
    count=$(cut -d ' ' -f 1,2 late.txt | sort -u | wc -l)
    "${STREAM[@]}" "$GAMES" --no-filters --early-fen-skipping 59 |
        "${TRAIN[@]}" --run a --steps 1 --validate held.binpack 2>log
    tr -d , <log | grep "validating on $count samples"
    head -n 70 late.txt >few.txt
    pipeline --run b --steps 1 --validation-size 8192 --validate <("${STREAM[@]}" few.txt --validation-share 0) 2>log
    grep "validating on 70 samples" log
    pipeline --run b --steps 2
}

@test "an overfitted run keeps its best weights, and a plain export and --init take them" {
    pipeline --run a --steps 400 "${OVERFIT[@]}" 2>log
    grep 'validation loss has risen' log
    best=$(jq -s 'map(select(.validation_loss and .step > 0)) | min_by(.validation_loss).step' a/metrics.jsonl)
    ((best < 400 && $(field a best_step) == best))
    run -0 ckpt-export a -o plain.bin
    [[ $output == *"taking the best weights, of step $best:"* ]]
    pipeline --run short --steps "$best" "${OVERFIT[@]}"
    ckpt-export short --last -o short.bin
    cmp plain.bin short.bin
    [[ $(ckpt-export a --last --json -o last.bin | jq .step) == 400 ]]
    train-step --run tuned --init a --steps 0 </dev/null
    ckpt-export tuned -o tuned.bin
    cmp plain.bin tuned.bin
}

@test "the best weights outlast a signal, and are measured again when the validation changes" {
    pipeline --run a --steps 30 "${OVERFIT[@]}" --lr 1e-3
    pipeline --run a --steps 100 --lr 5 --save-every 10
    best=$(field a best_step)
    ((best <= 30))
    run -0 pipeline --run a --steps 101 --validation-size 500
    [[ $output == *"of step $best, are measured again"* ]]
    start_endless a --validate-every 0 --save-every 0 --log-every 1
    eventually has_reached a 110
    kill -TERM "$trainer"
    wait "$trainer" || true
    [[ $(ckpt-export a --json -o a.bin | jq .step) == "$best" ]]
}

@test "a flag that is left out keeps the run's value until it is forgotten" {
    pipeline --run a --steps 10 --save-every 1 --keep-checkpoints 0 --lr 1e-5 --wdl 0
    run -0 pipeline --run a --steps 11
    [[ $(saved_steps a) == "$(seq -s ' ' 11)" && $(metric a lr | sort -u) == 1e-05 ]]
    [[ $(grep -c changed <<<"$output") == 1 ]]
    pipeline --run a --steps 12 --forget lr,wdl
    pipeline --run fresh --steps 1
    [[ "$(setting a lr) $(setting a lambda)" == "$(setting fresh lr) $(setting fresh lambda)" ]]
    fails_with 2 'did you mean lr' train-step --run a --forget lrr </dev/null
}

@test "checkpoints that are copied alone go on with their settings" {
    pipeline --run a --steps 10 --lr 3e-4 --wdl 0.5
    mkdir b
    cp -r a/checkpoints b
    pipeline --run a --steps 20
    pipeline --run b --steps 20
    same_export a b
}

@test "a run with a relative --validate continues from another folder" {
    cp "$GAMES" held.binpack
    pipeline --run a --steps 2 --validate held.binpack
    mkdir elsewhere && cd elsewhere
    run -0 pipeline --run ../a --steps 4
    [[ $output == *"samples of "*held.binpack* && $output != *"changed --validate"* ]]
}

@test "a run whose checkpoints are missing is left as it is, unless it never had one" {
    mkdir a scratch
    ln -s ../scratch a/checkpoints
    pipeline --run a --steps 10
    mv scratch unmounted && mkdir scratch
    cp -a a before
    fails_with 1 'has no checkpoint' pipeline --run a --steps 20
    rm a/outcome before/outcome
    fails_with 1 'has no checkpoint' pipeline --run a --steps 20
    diff -r a before

    start_endless young --log-every 1
    kill -KILL "$trainer"
    wait "$trainer" || true
    pipeline --run young --steps 2
}

@test "a run that began with no game held out goes on to the bit, and validates on none that it has seen" {
    "${STREAM[@]}" "$GAMES" --validation-share 0 | "${TRAIN[@]}" --run whole --steps 20 --data-size 10k
    "${STREAM[@]}" "$GAMES" --validation-share 0 | "${TRAIN[@]}" --run piped --steps 10 --data-size 10k
    for run in relayed listening anew; do cp -r piped $run; done
    pipeline --run piped --steps 20
    "${STREAM[@]}" "$GAMES" --start "$(train-ctl relayed cursor)" | cat | "${TRAIN[@]}" --run relayed --steps 20
    "${TRAIN[@]}" --run listening --steps 20 --listen --batch-size 256 3>&- &
    started=($!)
    "${STREAM[@]}" "$GAMES" --to listening
    wait $!
    for run in piped relayed listening; do same_export whole $run; done
    "${STREAM[@]}" "$GAMES" | cat | "${TRAIN[@]}" --run anew --steps 20 2>log
    grep 'may have trained on games' log
    [[ -z $(metric anew validation_loss)$(metric piped validation_loss) ]]
}

@test "a run or a fine-tuning that goes on to little data validates only on games that it has never had" {
    sample=$ROOT/examples/sample.binpack
    chunk-convert "$sample" --head 60000 -o little.binpack
    count() { "${STREAM[@]}" little.binpack "${@:2}" | "${TRAIN[@]}" --run "$1" --more-steps 1 2>&1 | grep -o 'validating on .*'; }
    "${STREAM[@]}" "$sample" | "${TRAIN[@]}" --run parent --more-steps 5
    train-step --run child --init parent --listen --more-steps 1 --batch-size 256 2>log 3>&- &
    started=($!)
    "${STREAM[@]}" little.binpack --to child
    wait $!
    unseen=$(count usual --validation-share 0.02)
    [[ $(count parent) == "$unseen" && $(count new) != "$unseen" ]]
    grep "$unseen" log
}

@test "validation on what is trained on is named as that, or ends" {
    run -0 pipeline --run a --steps 1 --validate "$GAMES"
    [[ $output == *"warning: $GAMES: the run trains on it too"* ]]
    "${TRAIN[@]}" --run b --steps 4 --listen --batch-size 256 --validate-every 1 2>log 3>&- &
    started=($!)
    "${STREAM[@]}" "$GAMES" --to b --batches 2
    "${STREAM[@]}" "$GAMES" --to b --seed 2 --validation-share 0
    wait $!
    grep 'no more validation' log
    (($(metric b validation_loss | wc -l) == 3))
}

@test "data of one game, however often it repeats, is trained on" {
    for game in $(seq 0 24); do
        chunk-convert "$GAMES" --quiet --head $((20 + game)) -o one.binpack
        cat one.binpack one.binpack >twice.binpack
        "${STREAM[@]}" twice.binpack --no-filters --batches 1 -o one.stream
    done
}

@test "a wait that lasts to the end counts" {
    "${STREAM[@]}" "$GAMES" --batches 30 -o a.stream
    mkfifo pipe
    exec 5<>pipe
    head -c 600000 a.stream >&5 3>&- &
    started=($!)
    "${TRAIN[@]}" --run a --max-time 2s --json <pipe >summary 2>log
    grep 'the stream is the slow side' log
    holds "$(jq .wait_share summary) > 0.5"
}

@test "a fine-tuning is spared the strong decay whenever its defaults are chosen" {
    pipeline --run fresh --steps 1 --data-size 10k
    holds "$(setting fresh weight-decay) > 0.1"
    pipeline --run tuned --init fresh --steps 1
    pipeline --run tuned --steps 2 --data-size 10k
    "${TRAIN[@]}" --run later --init fresh --steps 0 </dev/null
    pipeline --run later --steps 1
    [[ "$(setting tuned weight-decay) $(setting later weight-decay)" == "0.01 0.01" ]]
}

@test "the fitted decay ends with the optimiser that it was fitted for, also if that was named" {
    pipeline --run a --steps 1 --optimizer adamw
    pipeline --run muon --steps 1 --optimizer muon
    [[ $(setting muon weight-decay) == "$(setting a weight-decay)" ]]
    holds "$(setting a weight-decay) > 0.1"
    pipeline --run a --steps 2 --optimizer sgd
    [[ $(setting a weight-decay) == 0.01 ]]
}
