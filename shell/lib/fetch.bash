# shellcheck shell=bash
# Fetches opening books, and builds engines from git.

is_url() {
    [[ $1 =~ ^(https?|file):// ]]
}

# By its name, or by its first bytes, since the URL of a download need not have an ending.
is_zip() {
    local name=${1,,}
    is_url "$name" && name=${name%%\?*}
    [[ $name == *.zip ]] || [[ -f $1 && $(od -A n -t x1 -N 4 -- "$1") == ' 50 4b 03 04' ]]
}

# need_book NAME: what it takes to use the book of that flag.
need_book() {
    is_given "$1" || return 0
    if is_url "${flag[$1]}"; then
        need_program curl "to fetch the book"
    else
        need_files "$1"
    fi
    ! is_zip "${flag[$1]}" || need_program unzip "to unpack the book"
}

# fetch_book VARIABLE SOURCE FOLDER: sets VARIABLE to a file that match-run reads. Scripts may share FOLDER.
fetch_book() {
    local source=$2 folder=$3 file=$2 key unpacked
    if is_url "$source" || is_zip "$source"; then
        mkdir -p -- "$folder"
        exec 8>>"$folder/.lock"
        supervise flock 8
    fi
    if is_url "$source"; then
        key=$(cksum <<<"$source")
        file=${source%%\?*}
        file=$folder/${key%% *}-${file##*/}
        [[ -f $file ]] || download "$source" "$file"
    fi
    if is_zip "$file"; then
        key=$(cksum <"$file")
        unpacked=$folder/${key%% *}.book
        [[ -f $unpacked ]] || unpack_book "$source" "$file" "$unpacked"
        file=$unpacked
    fi
    exec 8>&-
    printf -v "$1" %s "$file"
}

# download URL FILE
download() {
    say "fetching $1"
    supervise curl --silent --show-error --fail --location --globoff --connect-timeout 60 --speed-time 60 \
        --output "$2.part" --url "$1" || fail 1 "$1: cannot fetch the book"
    put_in_place "$2"
}

# unpack_book SOURCE ARCHIVE FILE
unpack_book() {
    local archive members=() problem='cannot unpack the book'
    need_program unzip "to unpack the book"
    report_missing
    archive=$(realpath -- "$2")
    mapfile -t members < <(unzip -Z1 "$archive" 2>/dev/null | grep -iE '\.(epd|pgn)$' | grep -v '^__MACOSX/')
    if ((${#members[@]} != 1)); then
        problem="a book must be a zip archive with one .epd or .pgn file, and this has ${#members[@]}"
    # To unzip a name is a pattern, in which only a bracket can fail to match itself.
    elif supervise unzip -p "$archive" "${members[0]//\[/[[]}" >"$3.part"; then
        put_in_place "$3"
        return
    fi
    # A server may send a page in place of the book, and do better the next time.
    ! is_url "$1" || rm -f -- "$2"
    fail 1 "$1: $problem"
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
