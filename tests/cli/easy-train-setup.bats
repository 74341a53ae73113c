#!/usr/bin/env bats
# shell/easy-train: its flags, what it needs, and the books and engines that it fetches.

load common
load pipelines
load experiments

@test "it works through a link of another name" {
    ln -s "$ROOT/shell/easy-train" easy_train.py
    fails_with 2 "--experiment-name is required" ./easy_train.py
}

@test "one message names all that is missing, before anything is written" {
    run -2 easy_train --training-dataset a.binpack b.binpack --engine no-such-engine --network-testing-book c.epd \
        --start-from-experiment other
    [[ ${#lines[@]} == 1 && ! -e easy_train_data ]]
    for name in a.binpack b.binpack no-such-engine c.epd "experiment other"; do
        [[ $output == *"$name"* ]]
    done
}

@test "a wrong flag is refused with the reason" {
    fails_with 2 "did you mean --max-epoch" easy_train --max-epoc 3
    fails_with 2 "between 0 and 1" easy_train --lambda 2
    fails_with 2 "only one --start-from" easy_train --start-from-model a.nnue --start-from-engine-test-net yes
    fails_with 2 "--gpus" easy_train --gpus all
    fails_with 2 "--experiment-name is required" script shell/easy-train
    fails_with 2 "no such experiment" easy_train --do-network-training false
    fails_with 2 "has no net" easy_train --start-from-engine-test-net true
    fails_with 2 "unknown flag '--nonsense'" easy_train --additional-training-arg=--nonsense
    fails_with 2 "'abc' is not an integer" easy_train --early-fen-skipping abc
}

@test "the flags of easy_train.py reach the trainer in their own spelling, with a recipe's" {
    printf '\xef\xbb\xbfwarmup_steps = 2\r\ngamma = 0.5\r\nlr = 1\r\n' >recipe
    run -0 easy_train --config recipe --training-dataset 'my games.binpack' "$OWN_DATA/games.binpack" --num-epochs 2 \
        --lr 0.002 --start-lambda 1 --end-lambda 0 --smart-fen-skipping F --wld-fen-skipping n --random-fen-skipping 0 \
        --early-fen-skipping -1 --num-workers 1 --seed 7 --tui False --do-approximate-ordo y --save-last-network no \
        --network-save-period 3 --additional-training-arg=--beta1=0.8 --additional-training-arg=--beta2=0.9
    for setting in 'warmup-steps = 2' 'gamma = 0.5' 'lr = 0.002' 'end-lambda = 0' 'seed = 7' 'steps = 8' \
        'beta1 = 0.8' 'beta2 = 0.9'; do
        grep -qxF "$setting" "$TRAINING/run_0/settings"
    done
    grep -q validation_loss "$TRAINING/run_0/metrics.jsonl"
    run -1 grep -q 'capture' "${TRAINING%/*}/logging/run_0.log"
    [[ ! -e $TRAINING/run_0/nn-epoch2.bin ]]
}

@test "an experiment that exists is extended, refused or set aside" {
    easy_train --do-network-testing false
    run -0 easy_train --do-network-testing false --max-epoch 2
    [[ $output == *"changed --max-epoch: 1 -> 2"* && -f $TRAINING/run_0/nn-epoch2.bin ]]
    fails_with 2 "--batch-size cannot change from 256 to 512" easy_train --batch-size 512
    fails_with 2 "exists" easy_train --resume-training false
    easy_train --do-network-testing false --resume-training false --fail-on-experiment-exists false
    [[ -f $TRAINING.old1/run_0/nn-epoch2.bin && ! -e $TRAINING/run_0/nn-epoch2.bin ]]
}

@test "--resume-training false starts afresh once, and then continues until it would learn something else" {
    easy_train --do-network-testing false
    flags=(--do-network-testing false --resume-training false --fail-on-experiment-exists false --max-epoch 2)
    easy_train "${flags[@]}"
    touch before
    easy_train "${flags[@]}" --max-time 1h
    [[ -d $TRAINING.old1 && ! -e $TRAINING.old2 && -z $(find "$TRAINING/run_0" -newer before) ]]
    easy_train "${flags[@]}" --do-network-training false --do-network-testing true
    [[ ! -e $TRAINING.old2 && $(games_of run_0/nn-epoch2.bin) == 4 ]]
    easy_train "${flags[@]}" --max-epoch 3 --threads 2
    [[ ! -e $TRAINING.old2 && -f $TRAINING/run_0/nn-epoch3.bin ]]
    easy_train "${flags[@]}" --lr 0.5
    [[ -f $TRAINING.old2/out.pgn ]]

    for _ in 1 2; do
        easy_train --experiment-name new --do-network-testing false --resume-training false
    done
}

@test "a zipped book is fetched once, and no round repeats an opening" {
    type -P curl unzip || skip "curl or unzip is not installed"
    cp "$OWN_DATA/pipelines/book.epd.zip" .
    flags=(--network-testing-book "file://${PWD// /%20}/book.epd.zip" --network-testing-games-per-round 2)
    easy_train "${flags[@]}"
    mv book.epd.zip gone.zip
    easy_train "${flags[@]}" --network-testing-games-per-net 8
    diff <(unzip -p gone.zip | cut -d ' ' -f 1 | sed p | sort) \
        <(sed -n 's/^\[FEN "\([^ ]*\).*/\1/p' "$TRAINING/out.pgn" | sort)

    fails_with 1 "cannot fetch the book" easy_train --network-testing-book "file://${PWD// /%20}/absent.epd"
    echo nonsense >bad.zip
    fails_with 1 "bad.zip: line 1" easy_train --network-testing-book bad.zip --network-testing-games-per-net 10
}

@test "a download that is no archive is fetched again, and an archive needs no ending" {
    type -P curl || skip "curl is not installed"
    url=file://${PWD// /%20}
    echo '<html>Try later' >book.zip
    fails_with 1 "$url/book.zip: not a book" easy_train --network-testing-book "$url/book.zip"
    cp "$OWN_DATA/pipelines/book.epd.zip" book.zip
    easy_train --network-testing-book "$url/book.zip"
    mv book.zip download
    easy_train --network-testing-book "$url/download" --network-testing-games-per-net 8
    [[ $(grep -c '^\[FEN ' "$TRAINING/out.pgn") == 8 ]]
}

@test "an engine is built once from a git URL and ref, and plays on a clock" {
    type -P git make || skip "git or make is not installed"
    git init -q -b main 'my engine'
    mkdir 'my engine/src'
    # shellcheck disable=SC2016  # These are make's variables.
    printf 'help:\nbuild:\n\techo $(ARCH) >>arch\n\tln -s "%s" $(EXE)\n' "$BUILD/bin/net-uci" >'my engine/src/Makefile'
    commit=(git -C 'my engine' -c user.name=test -c user.email=test@localhost commit -qam)
    git -C 'my engine' add src
    "${commit[@]}" works
    git -C 'my engine' tag v1
    echo broken >'my engine/src/Makefile'
    "${commit[@]}" breaks
    url="file://$PWD/my engine"

    fails_with 1 "no such branch" easy_train --engine-test-branch "$url#v2"
    fails_with 1 "the build failed" easy_train --engine-test-branch "$url#main"
    easy_train --engine-test-branch "$url#v1" --build-engine-arch general --do-network-testing false
    for _ in 1 2; do
        script shell/easy-train --experiment-name e --do-network-training false --engine-test-branch "$url#v1" \
            --build-engine-arch general --network-testing-games-per-net 2 --network-testing-max-games 0 \
            --network-testing-time-per-game 0.1 --network-testing-time-increment-per-move 0.002
    done
    [[ $(<"${TRAINING%/*}/stockfish_test/src/arch") == general ]]
    [[ $(grep -cF '[TimeControl "0.1+0.002"]' "$TRAINING/out.pgn") == 2 ]]
}
