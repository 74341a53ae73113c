#!/usr/bin/env bats
# Past a limit of plyline-limits(7), a tool says so within a cap on its memory and its CPU time.

load common

# capped MEBIBYTES COMMAND...: the cap on time only ends a reader that would go on for hours.
capped() (
    is_sanitized || ulimit -v $(($1 << 10)) -t 30
    exec "${@:2}"
)

# repeated TEXT COUNT: without line ends.
repeated() {
    yes -- "$1" | head -n "$2" | tr -d '\n'
}

# bomb START: START and then 8 GiB of zeros, compressed to under a megabyte.
bomb() {
    head -c 64M /dev/zero | zstd -1 >zeros.zst
    printf '%b' "$1" | zstd
    yes zeros.zst | head -n 128 | xargs cat
}

# legacy_pickle: standard input as the object of a file of PyTorch's old format.
legacy_pickle() {
    printf '\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19.N.N.'
    cat
}

@test "a line that never ends is refused by every kind of text reader" {
    bomb 'fen ' >line.txt.zst
    local text='longer than 16.0 MiB'
    fails_with 1 "$text" capped 256 chunk-convert --input-format plain line.txt.zst -o out.bf
    fails_with 1 "$text" capped 256 ordo-rank -n 1 line.txt.zst
    fails_with 2 "$text" capped 256 batch-stream --config line.txt.zst
    fails_with 1 "$text" capped 256 net-eval "$OWN_DATA/nets/tiny.bin" <line.txt.zst
    fails_with 1 "$text" capped 256 net-uci <line.txt.zst
}

@test "a very long key of a recipe is refused without a search for the nearest" {
    { repeated abcdefghij 1500000 && echo ' = 1'; } >recipe
    fails_with 2 'no tool knows the key' capped 256 batch-stream --config recipe
    yes 'net.hidden = 8' | head -n 1001 >recipe
    fails_with 2 'line 1001: a net may be given at most 1000 options' capped 256 batch-stream --config recipe
}

@test "a PGN game may have 1,000 tags of 64 KiB, and no more" {
    local game='[White "a"]\n[Black "b"]\n[Result "1/2-1/2"]\n\n1/2-1/2\n'
    { seq -f '[T%.0f "x"]' 997 && printf '%b' "$game"; } >most.pgn
    capped 256 ordo-rank -n 1 most.pgn
    seq -f '[T%.0f "x"]' 1000000 >many.pgn
    fails_with 1 'line 1001: a game may have at most 1,000 tags' capped 256 ordo-rank -n 1 many.pgn
    printf '[Event "%s"]\n' "$(repeated x 65536)" >long.pgn
    fails_with 1 'of 64.0 KiB each' capped 256 ordo-rank -n 1 long.pgn
}

@test "a PGN game that never ends is refused, and one of a million plies is skipped" {
    { echo '[Result "*"]' && yes "{$(repeated x 1000)}" | head -c 80M; } | zstd -1 >endless.pgn.zst
    fails_with 1 'no game is this long, over 64.0 MiB' capped 512 chunk-convert endless.pgn.zst -o out.bf
    { printf '[Result "1-0"]\n\n' && yes 'Nf3 {0.1/1} Nf6 Ng1 Ng8' | head -n 250000 && echo 1-0; } >long.pgn
    fails_with 1 'more than 65,535 plies' capped 256 chunk-convert long.pgn -o out.bf
}

@test "variations nested a million deep are ignored" {
    {
        printf '[Result "1-0"]\n\n1. e4 {0.1/1} '
        repeated '(' 1000000 && repeated ')' 1000000
        echo ' e5 {0.2/1} 1-0'
    } >deep.pgn
    capped 256 chunk-convert deep.pgn -o out.text
    [[ $(wc -l <out.text) == 2 ]]
}

@test "a binpack chunk that claims 4 GiB is refused" {
    printf 'BINP\xff\xff\xff\xff' >huge.binpack
    fails_with 1 'it claims to be 4.0 GiB long' capped 256 chunk-convert huge.binpack -o out.bf
}

@test "a Leela chunk that inflates without end is refused" {
    bomb '\x06\0\0\0\x01' >training.1.zst
    fails_with 1 "larger than a chunk's limit of 256.0 MiB" capped 1024 chunk-convert training.1.zst -o out.chunkpack
}

@test "an lc0 net that inflates without end is refused" {
    bomb '\x0d\xc0\x01\0\0' >net.zst
    fails_with 1 'too large for an lc0 net' capped 2560 ckpt-export net.zst -o out.safetensors
}

@test "a zstd window that does not fit in memory is named as the cause" {
    need_plain_memory
    printf '\x28\xb5\x2f\xfd\0\xa8\x08\0\0x' >wide.pgn.zst
    fails_with 1 'not enough memory for its zstd window' capped 256 ordo-rank -n 1 wide.pgn.zst
}

@test "a checkpoint's header is refused if it is too long or too deep" {
    printf '\xff\xff\xff\xff\0\0\0\0{"a"' >long.safetensors
    fails_with 1 'longer than the limit of 4.0 MiB' capped 256 ckpt-export long.safetensors -o out.bin
    { printf '\0\0\x40\0\0\0\0\0{"a":' && repeated '[' 4194299; } >deep.safetensors
    fails_with 1 'its header is nested too deeply' capped 128 ckpt-export deep.safetensors -o out.bin
}

@test "a pickle is refused if it is too deep, too large, or names millions of values in a few bytes" {
    { repeated '}Ka' 200 && printf N && repeated s 200 && printf .; } | legacy_pickle >deep.pt
    fails_with 1 'nested too deeply' capped 256 ckpt-export deep.pt -o out.nnue
    repeated ']' 3000000 | legacy_pickle >large.pt
    fails_with 1 'more than 2097152 objects' capped 768 ckpt-export large.pt -o out.nnue
    # Each dictionary has the one before it under two keys.
    { printf K1qa && repeated '}(KahaKbhauqa' 40 && printf .; } | legacy_pickle >shared.pt
    fails_with 1 'more than 65,536 tensors and numbers' capped 256 ckpt-export shared.pt -o out.nnue
}

@test "an engine that lists options without end does not start" {
    printf '#!/bin/sh\nexec yes option name Hash type spin default 1 min 1 max 2\n' >flood
    chmod +x flood
    fails_with 1 'its list of options goes on past 1.0 MiB' capped 1024 \
        match-run -engine cmd=./flood name=a -engine cmd=./flood name=b -each nodes=1 -rounds 1 -concurrency 1
}

@test "a composed position with too many threats is left out of a stream, which says so" {
    chunk-convert --quiet "$OWN_DATA/games.binpack" --head 99 -o games.text
    echo 'kb6/1pppqq2/1pppqq2/1ppqq3/1PPQQ3/1PPPQQ2/1PPPQQ2/7K w - - 0 1 | 0 | 0.5' >>games.text
    run --separate-stderr -0 batch-stream --net sf-dev-2026-08 --no-filters --batch-size 99 --batches 5 games.text -o out
    # shellcheck disable=SC2154  # run sets it.
    [[ $stderr == *'leaving out the position kb6/'*'left out '[45]' positions with more than 128'* ]]
}
