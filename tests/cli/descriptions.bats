#!/usr/bin/env bats
# Presets, and nets that a recipe file describes.

load common

# train RUN FLAG...
train() {
    batch-stream --quiet --batch-size 256 --shuffle-memory 4M "${net[@]}" "$OWN_DATA/games.binpack" |
        train-step --threads 1 --validation-size 0 "${net[@]}" --run "$@"
}

@test "every preset trains, is evaluated as it was exported, and reads back to the same bytes" {
    for preset in $(net-describe | awk '$1 !~ /^sf/ || $1 == "sf-dev-2026-10" {print $1}'); do
        net=(--net "$preset:hidden=32")
        train "$preset" --steps 3
        ckpt-export "$preset" -o a.nnue --table expected
        cut -f 2 expected | net-eval a.nnue | cut -f 1 | cmp - <(cut -f 1 expected)
        train-step --init a.nnue --run again --steps 0
        ckpt-export again -o b.nnue
        cmp a.nnue b.nnue
        rm -r again "$preset" ./?.nnue*
    done
}

@test "a printed preset can be edited, serves as a recipe, and its run needs the file no more" {
    { echo 'lr = 0.002' && net-describe obsidian-2025-06 | sed 's/^hidden.*/hidden = 16/; s/^b = .*/b = crelu(L2 a) + a/'; } >my.recipe
    net=(--config my.recipe)
    train whole --steps 6
    train parts --steps 6 --more-steps 3
    grep -x 'lr = 0.002' parts/settings
    mv my.recipe moved.recipe
    train-step --run parts --listen --threads 1 &
    batch-stream --to parts --shuffle-memory 4M "$OWN_DATA/games.binpack"
    wait $!
    ckpt-export whole -o whole.nnue
    ckpt-export parts -o parts.nnue
    cmp whole.nnue parts.nnue
    printf 'position startpos\ngo depth 3\n' | net-uci parts.nnue | grep '^bestmove'
    fails_with 2 'layer 3 is 1 of (crelu(z2) + [crelu(z1), csqr(z1)]), not 1 of crelu(z2)' \
        train-step --run parts --net obsidian-2025-06:hidden=16
    fails_with 2 "moved.recipe: line 1: --net would ignore the key 'lr'" train-step --net moved.recipe --run other
    net-describe parts >printed.recipe
    net-describe parts.nnue | cmp - printed.recipe
    train-step --run parts --net printed.recipe
    sed -i 's/L2 = 32/L2 = 30/' moved.recipe
    fails_with 2 "moved.recipe: line $(grep -n '^b =' moved.recipe | cut -d : -f 1): b has 30 values" \
        batch-stream --config moved.recipe "$OWN_DATA/games.binpack"
}

@test "a run of sf-dev-2026-08 continues as sf19" {
    train-step --net sf-dev-2026-08:hidden=32 --run a --steps 0
    net=(--net sf19:hidden=32)
    train a --steps 1
}

@test "quantisation and layout change at export, from a run or from an engine's file" {
    net=(--net tarnished-2026-06:hidden=16)
    train a --steps 20
    ckpt-export a -o a.nnue --table expected
    other='tarnished-2026-06:hidden=16,l1w=i16 * 64,l2w=f32,file=leb128 l3w l3b l2w l2b l1w l1b l0b l0w'
    ckpt-export a --net "$other" -o b.nnue --table - | cmp - expected
    ckpt-export a.nnue --output-net "$other" -o c.nnue
    cmp b.nnue c.nnue
    run -1 cmp -s a.nnue b.nnue
    ckpt-export a --output-net 'tarnished-2026-06:hidden=16,l0w=i16 * 181' -o d.nnue
    grep -F 'l0w=i16 * 181' d.nnue.shape
    fails_with 1 'number of king buckets is 16, not 13' ckpt-export a --output-net obsidian-2025-06 -o e.nnue
}

@test "raw.bin holds the floats input-major, and reads back" {
    net=(--net 'akimbo-2025-02:hidden=4,output-buckets=2')
    train a --steps 20
    ckpt-export a -o quantised.bin
    ckpt-export a -o raw.bin
    (($(stat -c %s raw.bin) == 4 * (4 * 768 * 4 + 4 + 8 * 2 + 2)))
    # The second float of l1w is the second bucket's first weight.
    float=$(od -An -tf4 -j $((4 * (4 * 768 * 4 + 4 + 1))) -N 4 raw.bin)
    integer=$(od -An -td2 -j $((2 * (4 * 768 * 4 + 4 + 8))) -N 2 quantised.bin)
    (($(awk "BEGIN {printf \"%.0f\", 64 * $float}") == integer && integer != 0))
    ckpt-export raw.bin -o again.bin
    cmp quantised.bin again.bin
    fails_with 1 'a raw.bin of floats' net-eval raw.bin </dev/null
    rm raw.bin.shape
    fails_with 1 'leaves the factoriser out' ckpt-export raw.bin "${net[@]}" -o again.bin
}

@test "a file with another header, a cut one and one of another width are refused" {
    train-step --net caissa-2026-08:hidden=16 --run a --steps 0
    ckpt-export a -o a.pnn
    { printf X && tail -c +2 a.pnn; } >b.pnn
    fails_with 1 'at byte 0 it has 58 where 4E belongs' net-eval --net caissa-2026-08:hidden=16 b.pnn </dev/null
    fails_with 1 'its size fits hidden=16' net-eval --net caissa-2026-08 b.pnn </dev/null
    train-step --net plentychess-2026-06:hidden=2 --run c --steps 0
    ckpt-export c -o c.bin
    truncate -s -9 c.bin
    fails_with 1 'ends early' net-eval c.bin </dev/null
}

@test "a net with clock rows learns from data that stores the clock, and refuses other data" {
    net=(--net 'akimbo-2025-02:hidden=8,inputs=pieces + clock,clock=1 3,l0c=i16,file=l0w l0c l0b l1w l1b')
    train a --steps 30 --lr 0.01
    ckpt-export a -o a.bin --table table
    for clock in 0 1 2 3; do
        cut -f 2 table | awk -v clock=$clock '{$5 = clock; print}' | net-eval a.bin | cut -f 1 | cksum
    done >sums
    [[ $(uniq -c sums | awk '{print $1}' | xargs) == '1 2 1' ]]
    chunk-convert "$OWN_DATA/games.binpack" -o games.bf
    fails_with 1 'has no halfmove clock' batch-stream "${net[@]}" games.bf
}
