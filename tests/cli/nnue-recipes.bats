#!/usr/bin/env bats
# Each NNUE's default recipe, the recipes in examples/, and PyTorch files.

load common

GAMES=$OWN_DATA/games.binpack
SMALL=(--batch-size 256 --threads 1 --quiet)

# has_settings RUN LINE...: given, or by default.
has_settings() {
    local line
    for line in "${@:2}"; do
        grep -qxE "(# )?$line" "$1/settings"
    done
}

@test "each hobby recipe trains and exports a file of the size that its shape implies" {
    # At width 32, from the tensors' shapes and types, before padding.
    local buckets=$((2 * 32 * (7680 + 1))) layers=$((8 * (16 * 32 + 4 * (16 + 32 * 16 + 32 + 32 + 1))))
    local sizes=($((2 * (769 * 32 + 65))) $((2 * (769 * 32 + 8 * 65))) $((buckets + 2 * 8 * 65))
    $((buckets + layers)) $((buckets + layers + 59808 * 32)))
    local recipe run index=0
    for recipe in "$ROOT"/examples/hobby-nets/*.recipe; do
        DATA=$GAMES STEPS=2 "$ROOT/examples/hobby-nets/train" "$recipe" --net chess768:hidden=32 "${SMALL[@]}"
        run=runs/$(basename "$recipe" .recipe)
        has_settings "$run" 'optimizer = adamw' 'schedule = cosine'
        [[ $(stat -c %s "$run/quantised.bin") == $(((sizes[index] + 63) / 64 * 64)) ]]
        cut -f 2 "$run/expected.tsv" | net-eval "$run/quantised.bin" | cmp - "$run/expected.tsv"
        index=$((index + 1))
    done
    ((index == 5))
}

@test "the current Stockfish net trains by today's recipe, and its PyTorch file exports to the same bytes" {
    local net=sf-dev-2026-08:hidden=32
    DATA=$GAMES STEPS=5 run -0 "$ROOT/examples/5-current-stockfish" --net $net "${SMALL[@]}"
    [[ $output == *"EvalFile value runs/current-stockfish/nn-"* ]]
    has_settings runs/current-stockfish 'optimizer = rangerlite' 'clip-norm = 2' 'tb-remap-base = 4000' \
        'use-fake-weight-quantization = true' 'use-fake-act-quantization = true'
    ckpt-export --net $net runs/current-stockfish/net.pt --permute -o - | cmp - runs/current-stockfish/nn-*.nnue
}

@test "a run starts from a PyTorch file, and a wrong use of one is named" {
    local tiny=$OWN_DATA/nets/tiny.bin net
    net=$(sed -n 's/^net = //p' "$tiny.shape")
    ckpt-export "$tiny" -o a.pt
    batch-stream --net "$net" "${SMALL[@]}" "$GAMES" | train-step --net "$net" --init a.pt --run run --steps 0
    ckpt-export run -o - | cmp - "$tiny"

    fails_with 1 'name its shape with --net' ckpt-export a.pt -o a.bin
    fails_with 1 'does not hold the net chess768:hidden=64' ckpt-export a.pt --net chess768:hidden=64 -o a.bin
    fails_with 1 'ckpt-export makes one' net-eval a.pt
    fails_with 2 'cannot come with a pytorch file' ckpt-export "$tiny" -o b.pt --table table
    gzip a.pt
    fails_with 1 'not compressed' ckpt-export a.pt.gz -o a.bin
}

@test "a net is written anew in another order by way of a PyTorch file" {
    local tiny=$OWN_DATA/nets/tiny.bin
    ckpt-export "$tiny" -o a.pt
    ckpt-export a.pt --net chess768:hidden=16,order=l0b/l0w/l1w/l1b -o a.bin
    cmp -n 32 a.bin "$tiny" 0 $((2 * 768 * 16))
    cmp -n $((2 * 768 * 16)) a.bin "$tiny" 32 0
}
