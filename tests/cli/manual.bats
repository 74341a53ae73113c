#!/usr/bin/env bats
# The manual and the tools agree.

load common

@test "every tool has a man page that names each flag of its --help" {
    local tool flag pages checked=0
    for tool in "$BUILD"/bin/*; do
        pages=("$ROOT/man/${tool##*/}.1.md")
        # Its page refers to these two for the flags that it passes on.
        [[ $tool != */bench-threads ]] || pages+=("$ROOT"/man/{train-step,batch-stream}.1.md)
        for flag in $("$tool" --help | grep -oE -- '(^ +|, )--?[a-zA-Z][-a-zA-Z0-9]*' | tr -d ' ,'); do
            grep -qE -- "$flag([^-a-zA-Z0-9]|$)" "${pages[@]}" || {
                echo "${tool##*/} $flag is not in the manual"
                return 1
            }
            checked=$((checked + 1))
        done
    done
    ((checked > 100))
}

@test "every tool gives its name and version" {
    local tool
    for tool in "$BUILD"/bin/*; do
        [[ $("$tool" --version) == "${tool##*/} "*[0-9].[0-9]* ]]
    done
}
