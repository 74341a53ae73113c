#!/usr/bin/env bats
# The manual and the tools agree.

load common

PROGRAMS=("$BUILD"/bin/* "$ROOT"/shell/{climb,distil,easy-train,leela-train,quickstart,recipe-train,selfplay-train})

# A flag that its --help defines stands at the start of a line, or after a comma.
flags_of_help() {
    "$1" --help | grep -oE -- '(^ +|, )--?[a-zA-Z][-a-zA-Z0-9_]*' | tr -d ' ,' | sort -u
}

flags_in_text() {
    grep -oE -- '(^|[ *`(])--?[a-zA-Z][-a-zA-Z0-9_]*' | tr -d ' *`(' | sort -u
}

# Prints the lines of standard input that the file lacks, each after a label.
missing_from() {
    comm -23 - "$1" | sed "s/^/$2: /"
}

@test "the man page of each tool and script names every flag of its --help" {
    local program pages
    for program in "${PROGRAMS[@]}"; do
        pages=("$ROOT/man/${program##*/}.1.md")
        # Its page refers to these two for the flags that it passes on.
        [[ $program != */bench-threads ]] || pages+=("$ROOT"/man/{train-step,batch-stream}.1.md)
        cat "${pages[@]}" | flags_in_text >named
        flags_of_help "$program" | tee -a all | missing_from named "${program##*/}"
    done >missing
    cat missing
    [[ ! -s missing && $(wc -l <all) -gt 500 ]]
}

@test "every flag that a man page defines is in that program's --help" {
    local program
    for program in "${PROGRAMS[@]}"; do
        "$program" --help | flags_in_text >known
        grep -B 1 '^: ' "$ROOT/man/${program##*/}.1.md" | grep '^\*\*-' | flags_in_text | tee -a all |
            missing_from known "${program##*/}"
    done >missing
    cat missing
    [[ ! -s missing && $(wc -l <all) -gt 400 ]]
}

@test "every flag that the manual sets in bold is some program's" {
    local program page
    for program in "${PROGRAMS[@]}" "$ROOT"/shell/{setup,check}; do
        "$program" --help
    done | flags_in_text >known
    for page in "$ROOT"/man/*.[57].md; do
        grep -oE '\*\*[^*]*\*\*' "$page" | flags_in_text | tee -a all | missing_from known "${page##*/}"
    done >missing
    cat missing
    [[ ! -s missing && $(wc -l <all) -gt 200 ]]
}

@test "every tool gives its name and version" {
    local tool
    for tool in "$BUILD"/bin/*; do
        [[ $("$tool" --version) == "${tool##*/} "*[0-9].[0-9]* ]]
    done
}

# typeset_page: prints the page on standard input as man does in 80 columns.
typeset_page() {
    groff -man -t -k -Tutf8 -P-cbou -rLL=78n -rcR=1
}

@test "each page fits a terminal, but for its examples, and breaks no flag" {
    local page
    type -P groff >/dev/null || skip "groff is not installed"
    for page in "$BUILD"/man/man?/*; do
        sed '/^\.EX/,/^\.EE/d' "$page" | typeset_page 2>>warnings
    done >shown
    cat warnings
    [[ ! -s warnings && $(wc -l <shown) -gt 5000 ]]
    LC_ALL=C.UTF-8 run -1 grep -E '^.{81}|‐|--[a-z-]*-$' shown
}

@test "a page shows every word of its tables" {
    local page
    type -P groff >/dev/null || skip "groff is not installed"
    for page in "$ROOT"/man/*.md; do
        page=$(basename "$page" .md)
        typeset_page <"$BUILD/man/man${page##*.}/$page" | grep -oE '[A-Za-z0-9]+' | sort -u >shown
        grep '^|' "$ROOT/man/$page.md" | tail -n +2 | grep -oE '[A-Za-z0-9]+' | sort -u | tee -a all |
            missing_from shown "$page"
    done >missing
    cat missing
    [[ ! -s missing && $(wc -l <all) -gt 2000 ]]
}
