# The smallest experiment that is still one, for the tests of easy-train. Load it after pipelines.
# shellcheck disable=SC2034  # The test files use these variables.

TRAINING=easy_train_data/experiments/experiment_e/training
TINY_TESTS=(--experiment-name e --network-testing-nodes-per-move 50 --network-testing-games-per-net 4
    --network-testing-max-games 0 --network-testing-threads 1)
TINY=("${TINY_TESTS[@]}" --training-dataset 'my games.binpack' --net chess768:hidden=32 --batch-size 256
    --epoch-size 1000 --max-epoch 1 --network-save-period 1 --validation-size 256 --threads 1)

easy_train() {
    script shell/easy-train "${TINY[@]}" "$@"
}

start_easy_train() {
    start_script shell/easy-train "${TINY[@]}" "$@"
}

# Leaves the experiment as a kill would have, after the last game of its first round.
reopen_round() {
    mv "$TRAINING"/rounds.tsv{,.next}
    mv "$TRAINING"/out{,_temp}.pgn
}

# print_games NET RESULT...: as White against master.
print_games() {
    local result
    for result in "${@:2}"; do
        printf '[White "%s"]\n[Black "master"]\n[Result "%s"]\n\n%s\n\n' "$1" "$result" "$result"
    done
}

games_of() {
    grep -cF "\"$1\"]" "$TRAINING/out.pgn"
}
