#!/usr/bin/env bats
# What cmake --install gives, after a move to another folder.

load common

setup_file() {
    cmake --install "$BUILD" --prefix "$BATS_FILE_TMPDIR/first" >/dev/null
    export PREFIX="$BATS_FILE_TMPDIR/my prefix"
    mv "$BATS_FILE_TMPDIR/first" "$PREFIX"
}

teardown_file() {
    rm -rf "$PREFIX"
}

installed() {
    env -i PATH="$PREFIX/bin:/usr/bin:/bin" "$@"
}

# completes WORD...: prints what bash offers for the last word.
completes() {
    local COMPREPLY=()
    # shellcheck disable=SC1090
    source "$PREFIX/share/bash-completion/completions/$1"
    "$(complete -p "$1" | cut -d ' ' -f 5)" "$1" "${*: -1}" "${*: -2:1}"
    echo "${COMPREPLY[*]}"
}

@test "the quickstart runs by its name" {
    run -0 installed quickstart --epochs 1 --epoch-size 1000 --batch-size 256 --nodes 20 --network-testing-games-per-net 4
    [[ $output == *nn-epoch1.bin* ]]
}

@test "training with libtorch loads nothing from the checkout or its environment" {
    installed batch-stream --net chess768 --batch-size 256 --batches 2 -o stream "$OWN_DATA/games.binpack"
    installed LD_DEBUG=libs LD_DEBUG_OUTPUT=loader \
        train-step --net chess768 --run run --steps 2 --device cpu --backend reference stream
    sed -n 's/.*calling init: //p' loader.* >loaded
    grep "^$PREFIX/.*/libtorch_cpu.so" loaded
    # The C library and a GPU's driver are the machine's.
    run -1 grep -vE "^$PREFIX/|/(ld-linux|lib(c|m|dl|rt|pthread|util|resolv|cuda|nvidia-.*)\.so)[^/]*$" loaded
}

@test "every command has its page and its completion" {
    local path name
    for path in "$PREFIX"/bin/*; do
        name=${path##*/}
        [[ -f $PREFIX/share/man/man1/$name.1 ]]
        [[ $name != script-flags && $name != leela-infer ]] || continue
        [[ -f $PREFIX/share/zsh/site-functions/_$name && $(completes "$name" --vers) == --version ]]
    done
}

@test "bash completes flags, their other names, and files after a flag that takes a value" {
    [[ $(completes train-step --optimiz) == '--optimizer --optimizer-group' ]]
    [[ $(completes train-step --optimise) == '--optimiser --optimiser-group' ]]
    [[ $(completes match-run -pgno) == -pgnout ]]
    [[ $(completes easy-train --fail) == --fail-on-experiment-exists ]]
    [[ -z $(completes batch-stream --output -) && -z $(completes batch-stream games) ]]
}
