# shellcheck shell=bash
# Fetches opening books, and builds engines from git.

# The keys of match-run's -openings.
openings=()

is_url() {
    [[ $1 =~ ^(https?|file):// ]]
}

# need_book NAME: what it takes to use the book of that flag.
need_book() {
    is_given "$1" || return 0
    if is_url "${flag[$1]}"; then
        need_program curl "to fetch the book"
    else
        need_files "$1"
    fi
}

# add_book NAME FOLDER: adds the book of that flag to openings, and sets book to its file. Scripts may share FOLDER.
add_book() {
    local source=${flag[$1]:-} key
    book=$source
    if is_url "$source"; then
        key=$(cksum <<<"$source")
        book=${source%%\?*}
        book=$2/${key%% *}-${book##*/}
        mkdir -p -- "$2"
        { supervise flock 8 && download "$source" "$book"; } 8>>"$2/.lock"
    fi
    [[ -z $book ]] || openings+=("file=$book" order=random)
}

# download URL FILE: once. A server may send a page in place of the book, and do better the next time.
download() {
    [[ ! -f $2 ]] || return 0
    say "fetching $1"
    supervise curl --silent --show-error --fail --location --globoff --connect-timeout 60 --speed-time 60 \
        --output "$2.part" --url "$1" || fail 1 "$1: cannot fetch the book"
    try_to answer check-book "$2.part" || fail 1 "$1: not a book: ${cause#"$2.part: "}"
    put_in_place "$2"
}

need_engine_builder() {
    need_program git "to fetch an engine"
    need_program make "to build an engine"
}

# build_engine VARIABLE SOURCE FOLDER ARCH JOBS: sets VARIABLE to the program, which is built only once.
build_engine() {
    local source=$2 folder=$3 arch=$4 jobs=$5 sources targets=()
    local stamp=$folder/.built-from log=$folder.log
    if [[ ! -f $stamp || $(<"$stamp") != "$source $arch" ]]; then
        say "building $source in $folder"
        rm -rf -- "$folder"
        clone_engine "$source" "$folder" >"$log" 2>&1 || fail 1 "$source: cannot fetch it: $(tail -n 1 -- "$log")"
    fi
    [[ -f $folder/src/Makefile ]] && sources=$folder/src || sources=$folder
    if [[ ! -f $stamp || ! -x $sources/stockfish ]]; then
        # Stockfish's Makefile only prints its help unless it is told what to make.
        ! grep -qs '^build:' "$sources/Makefile" || targets=(build)
        supervise_group make -C "$sources" -j "$jobs" "${targets[@]}" ARCH="$arch" EXE=stockfish >>"$log" 2>&1 ||
            fail 1 "$source: the build failed; see $log"
        [[ -x $sources/stockfish ]] || fail 1 "$source: its Makefile does not name the program by EXE; see $log"
        write_file "$stamp" <<<"$source $arch"
    fi
    printf -v "$1" %s "$sources/stockfish"
}

# clone_engine SOURCE FOLDER
clone_engine() {
    local url=$1 ref=HEAD
    if [[ $1 == *'#'* ]]; then
        url=${1%#*} ref=${1##*#}
    elif [[ $1 =~ ^([[:alnum:]][[:alnum:]_-]*/[[:alnum:]._-]+)/(.+)$ ]]; then
        url=https://github.com/${BASH_REMATCH[1]} ref=${BASH_REMATCH[2]}
    fi
    GIT_TERMINAL_PROMPT=0 supervise_group git clone --quiet -- "$url" "$2" || return
    ref=$(git -C "$2" rev-parse --quiet --verify --end-of-options "origin/$ref^{commit}" ||
        git -C "$2" rev-parse --quiet --verify --end-of-options "$ref^{commit}") || {
        echo "there is no such branch, tag or commit"
        return 1
    }
    supervise git -C "$2" checkout --quiet --detach "$ref"
}
