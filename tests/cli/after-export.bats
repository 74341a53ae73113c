#!/usr/bin/env bats
# --after-export: climb and easy-train drive an engine that embeds its net.
# shellcheck disable=SC2016  # The commands are for the scripts' own shell.

load common
load pipelines
load experiments

BUILD_IT='./build "$PLYLINE_NET" "$PLYLINE_ENGINE"'
CLIMB=(shell/climb --nodes 50 --data-games 10 --steps 20 --batch-size 256 --gate-games 4 --rating-games 2 --threads 1)

# The engine is a script that holds the net's bytes, and has no option for another. Two builds at once fail.
make_sources() {
    mkdir 'my engine'
    cat >'my engine/build' <<'END'
#!/usr/bin/env bash
set -e
mkdir objects
trap 'rmdir objects' EXIT
echo "embedding $1" | tee -a builds
cat >"$2" <<ENGINE
#!/usr/bin/env bash
echo '$(base64 -w 0 "$1")' | base64 -d >"\$0.\$\$.bin"
exec net-uci --net chess768:hidden=32 "\$0.\$\$.bin" < <(sed -u 's/.*EvalFile.*/quit/')
ENGINE
chmod +x "$2"
sleep "${3:-0}"
END
    chmod +x 'my engine/build'
    EMBEDDING=(--after-export-dir 'my engine' --after-export "$BUILD_IT")
}

@test "easy-train builds each net once, and its engine plays the games that the net would" {
    make_sources
    easy_train --max-epoch 2 --experiment-name plain --do-network-testing false
    easy_train --max-epoch 2 "${EMBEDDING[@]}" --do-network-testing false
    easy_train --max-epoch 2 --experiment-name plain
    easy_train --max-epoch 2
    [[ $(wc -l <'my engine/builds') == 2 ]]
    grep -q 'embedding .*/my work/.*nn-epoch2.bin$' "$TRAINING/run_0/nn-epoch2.bin.build/log"
    diff <(list_games "${TRAINING/experiment_e/experiment_plain}/out.pgn") <(list_games "$TRAINING/out.pgn")

    # Other programs are other players.
    easy_train --max-epoch 2 --keep-best-nets 1 --after-export "$BUILD_IT"'; echo >>"$PLYLINE_ENGINE"'
    [[ $(wc -l <'my engine/builds') == 4 && $(games_in "$TRAINING/earlier_1/out.pgn") == 8 ]]
    [[ $(games_in "$TRAINING/out.pgn") == 8 && $(compgen -G "$TRAINING/run_0/*.build" | wc -l) == 1 ]]
}

@test "a build that fails, leaves no engine or ignores the net ends easy-train's testing with the cause" {
    run -1 easy_train --after-export 'echo no such compiler; exit 2'
    [[ $output == *'nn-epoch1.bin: --after-export: exit status 2, after: no such compiler; see '* ]]
    run -1 easy_train --after-export true
    [[ $output == *'it left no program at $PLYLINE_ENGINE'* && ! -e $TRAINING/out.pgn ]]
    run -1 easy_train --max-epoch 2 --do-network-testing false \
        --after-export 'printf "#!/bin/sh\nexec net-uci # $RANDOM" >"$PLYLINE_ENGINE"; chmod +x "$PLYLINE_ENGINE"'
    [[ $output == *'does not embed $PLYLINE_NET'* && -z $(compgen -G "$TRAINING/run_0/*.build/stamp") ]]
    fails_with 2 'missing: the folder nowhere' easy_train --after-export-dir nowhere
}

@test "builds in one folder never overlap, even those of two scripts" {
    make_sources
    start_easy_train --do-network-testing false "${EMBEDDING[@]}" --after-export "$BUILD_IT 2"
    eventually test -s 'my engine/builds'
    easy_train --do-network-testing false "${EMBEDDING[@]}" --experiment-name other
    ends_with 0
    [[ $(wc -l <'my engine/builds') == 2 ]]
}

@test "a build that a kill has cut short is repeated, and nothing that it starts outlives the script" {
    make_sources
    command="(trap '' TERM; sleep 600) & $BUILD_IT; touch begun; test -e go || sleep 600"
    start_script "${CLIMB[@]}" --generations 1 "${EMBEDDING[@]}" --after-export "$command"
    eventually test -e 'my engine/begun'
    stop_script KILL
    touch 'my engine/go'
    script shell/climb
    nothing_runs
    [[ $(wc -l <'my engine/builds') == 2 && $(games_in runs/climb/gen_1/gate.pgn) == 4 ]]
}

@test "in a climb the built engines make the data and play the gates, and a failed build stops it" {
    make_sources
    ckpt-export --quiet --net chess768:hidden=32 -o start.bin \
        "$(batch-stream --quiet --net chess768 --batch-size 256 'my games.binpack' |
            train-step --quiet --net chess768:hidden=32 --run start --steps 50 && echo start)"
    script "${CLIMB[@]}" "${EMBEDDING[@]}" --init start.bin --generations 1 --run 'a $(touch b); `c`' \
        --lr 1e-3 --elo0=-200 --elo1=-100 --gate-games 400 --engine false
    [[ $(wc -l <'my engine/builds') == 2 && ! -e 'my engine/b' ]]
    cmp a\ */best.engine a\ */gen_1/net.bin.build/engine
    fails_with 1 'generation 1: building its engine failed: a.c:1: oops; see ' \
        script "${CLIMB[@]}" --after-export 'echo "a.c:1: error: oops"; false'
}
