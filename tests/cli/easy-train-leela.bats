#!/usr/bin/env bats
# shell/easy-train with Leela nets, played by net-uci, and by lc0 if PLYLINE_LC0 names it.

load common
load pipelines
load experiments

START=$OWN_DATA/nets/leela.pb.gz
LEELA=("${TINY_TESTS[@]}" --network-testing-nodes-per-move 2 --baseline-net "$START"
    --additional-testing-arg=-maxmoves --additional-testing-arg=20)

@test "a net is fine-tuned on a folder of games, and its successors are ranked against it and pruned" {
    mkdir games
    cp "$OWN_DATA/leela/games-v1.chunkpack" games/
    net=$(ckpt-export --json "$START" -o start.safetensors | jq -r .net)
    run -0 --separate-stderr script shell/easy-train "${LEELA[@]}" --net "$net" --start-from-model "$START" \
        --training-dataset games --batch-size 16 --epoch-size 32 --max-epoch 2 --network-save-period 1 \
        --validation-size 16 --threads 1 --keep-best-nets 1
    for name in run_0/nn-epoch{1,2}.pb.gz; do
        [[ $output == *" $name "* && $(games_of "$name") == 4 ]]
    done
    kept=("$TRAINING"/run_0/nn-epoch*)
    [[ ${#kept[@]} == 2 && ${kept[0]%.pb.gz} == "${kept[1]%.safetensors}" ]]
    ckpt-export "${kept[1]}" -o - | cmp - "${kept[0]}"
    run -1 cmp -s "${kept[0]}" "$START"
}

@test "lc0 plays the nets with no more flags than its name" {
    need_lc0
    mkdir -p "$TRAINING/run_0"
    cp "$START" "$TRAINING/run_0/nn-epoch1.pb.gz"
    run -0 --separate-stderr script shell/easy-train "${LEELA[@]}" --net leela --do-network-training false \
        --engine "$PLYLINE_LC0"
    [[ $output == *" run_0/nn-epoch1.pb.gz "* && $(games_of run_0/nn-epoch1.pb.gz) == 4 ]]
    run -1 grep -iE 'illegal|disconnect|abandon' "$TRAINING/out.pgn"
}
