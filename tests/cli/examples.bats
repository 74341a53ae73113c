#!/usr/bin/env bats
# The scripts in examples/, each made as small as it allows.

load common
load pipelines

@test "a plain pipeline trains a net that Stockfish plays" {
    need_stockfish
    STOCKFISH=$PLYLINE_STOCKFISH STEPS=2 PAIRS=1 run -0 "$ROOT/examples/1-train-for-stockfish"
    [[ $output == *"Score of ours vs master"* && $output != *Forfeits* ]]
    [[ $(games_in runs/for-stockfish/games.pgn) == 2 ]]
    rm -r runs
}

@test "games become data, a net and a match" {
    GAMES=6 STEPS=5 PAIRS=1 run -0 "$ROOT/examples/2-games-to-net"
    [[ $output == *"Score of net vs material"* ]]
    [[ $(games_in runs/from-games/games.pgn) == 6 && $(games_in runs/from-games/match.pgn) == 2 ]]
}

@test "games become a Leela net, which trains on from games of one's own" {
    GAMES=2 STEPS=1 run -0 "$ROOT/examples/6-leela" '' --batch-size 16
    [[ ${lines[-1]} == *e7e5:0.*' moves e2e4' && $(games_in runs/leela/games.pgn) == 2 ]]
    cp "$OWN_DATA/leela/games.pgn" 'my games.pgn'
    STEPS=1 run -0 "$ROOT/examples/6-leela" 'my games.pgn' --batch-size 16
    train-ctl runs/leela/run status --json | jq -e '.step == 2'
    ckpt-export runs/leela/run -o - | cmp - runs/leela/run/latest.pb.gz
}

@test "self-play trains a net for each game, which then plays a match" {
    PAIRS=1 run -0 "$ROOT/examples/7-self-play" --steps 2 --batch-size 64 --actors 1 --threads 1 --games 4
    [[ $output == *"net against rules, 2 deals"* && $output == *"Score of trained vs untrained"* ]]
    [[ -s runs/self-play/douzero-net/landlord_up.ckpt && $(games_in runs/self-play/match.pgn) == 2 ]]
    run -1 cmp -s runs/self-play/{trained,untrained}.tinychess
}

@test "Stockfish ranks the nets of two runs, and a second experiment starts from the best" {
    need_stockfish
    small=(--net sf15.1:factors=0 --max-epoch 1 --epoch-size 512 --batch-size 256 --validation-size 0)
    STOCKFISH=$PLYLINE_STOCKFISH run -0 "$ROOT/examples/3-experiment-with-stockfish" "${small[@]}" \
        --network-testing-nodes-per-move 50 --network-testing-games-per-net 2 --network-testing-max-games 0
    [[ $output == *" run_0/nn-epoch1.nnue "*:* && $output == *" run_1/nn-epoch1.nnue "*:* && $output == *RATING* ]]
    best=$(sed -n 's/.*the best net is //p' <<<"$output")

    script shell/easy-train "${small[@]}" --experiment-name second --training-dataset 'my games.binpack' \
        --start-from-experiment fine-tune --lr 0 --do-network-testing false
    cmp "$best" easy_train_data/experiments/experiment_second/training/run_0/nn-epoch1.nnue
    rm -r easy_train_data
}

@test "the crontab's command works on the recipe, in silence" {
    mkdir nets
    ln -s "$ROOT" plyline
    cp 'my games.binpack' nets/games.binpack
    command=$(grep -v '^#' "$ROOT/examples/4-nightly.crontab" | cut -d ' ' -f 6-)
    shrink='--epochs 1 --epoch-size 512 --batch-size 256 --validation-size 0'
    shrink+=' --network-testing-nodes-per-move 50 --network-testing-games-per-net 2 --network-testing-max-games 0'
    run -0 env -i HOME="$PWD" PLYLINE_BUILD="$BUILD" /bin/sh -c "$command $shrink"
    [[ -z $output ]]
    grep -q run_0/nn-epoch1.bin nets/ranking.txt
    grep -qx 'schedule = cosine' nets/easy_train_data/experiments/experiment_nightly/training/run_0/settings

    # The same recipe serves the tools on their own.
    recipe=(--config "$ROOT/examples/4-nightly.recipe")
    batch-stream "${recipe[@]}" --batch-size 256 nets/games.binpack | train-step "${recipe[@]}" --run run --more-steps 1
    grep -qx 'net = chess768:hidden=512' run/settings
}

@test "Stockfish's own net teaches a new one, which Stockfish plays" {
    need_stockfish
    STOCKFISH=$PLYLINE_STOCKFISH PAIRS=1 run -0 "$ROOT/examples/0-distil-stockfish" --max-time 1 --games 0 \
        --train-width 32 --batch-size 256
    [[ $output == *"Score of ours vs handwritten"* && $output != *Forfeits* ]]
    grep -x 'shape = sf15.1' runs/distil-stockfish/student/teacher.txt
    rm -r runs
}
