#!/usr/bin/env bats
# Data, games, books and nets as people keep them: packed, in folders, in lists, and by the thousand.

load common

GAMES=$OWN_DATA/games.binpack
PGN=$OWN_DATA/match/version-1.pgn

stream_of() {
    batch-stream --quiet --net chess768 --no-filters --batch-size 64 --batches 4 --threads 1 "$@" | cksum
}

positions_in() {
    chunk-convert --quiet --json "$@" -o counted.binpack | jq '.outputs[0].positions'
    rm counted.binpack
}

# Makes d/1.binpack with 300 positions, and d/deeper/2.binpack with 200.
make_parts() {
    mkdir -p d/deeper
    chunk-convert --quiet "$GAMES" --head 300 -o d/1.binpack
    chunk-convert --quiet "$GAMES" --shuffle --head 200 -o d/deeper/2.binpack
}

@test "games and books are read from any archive, with what comes beside them" {
    cp "$PGN" a.pgn
    echo 'Played in 2024.' >notes.txt
    bzip2 -k a.pgn
    ordo-rank --quiet a.pgn >expected
    ordo-rank --quiet - <a.pgn.bz2 | cmp - expected
    for archive in a.zip a.7z a.tar.xz; do
        bsdtar -acf $archive notes.txt a.pgn.bz2
        ordo-rank --quiet $archive | cmp - expected
    done
    mkdir games
    mv a.zip notes.txt games
    ordo-rank --quiet games | cmp - expected

    printf '4k3/8/8/8/8/8/3PP3/4K3 w - -' >first.epd
    printf '4k3/8/8/8/8/8/PP6/4K3 w - -' >second.epd
    bsdtar -acf book.zip games/notes.txt first.epd second.epd
    match-run --quiet -engine name=a -engine name=b -each cmd=net-uci depth=1 -games 1 -rounds 2 -maxmoves 2 \
        -openings file=book.zip -pgnout file=played.pgn
    [[ $(grep -c -e 'FEN "4k3/8/8/8/8/8/3PP3/' -e 'FEN "4k3/8/8/8/8/8/PP6/' played.pgn) == 2 ]]
}

@test "packed data streams as the plain file does, and an archive gives all its files" {
    make_parts
    lz4 -q d/1.binpack 1.binpack.lz4
    bsdtar -cf 1.tar d/1.binpack
    for packed in 1.binpack.lz4 1.tar; do
        [[ $(stream_of $packed) == "$(stream_of d/1.binpack)" && $(positions_in $packed) == 300 ]]
    done
    echo hello >d/README
    bsdtar -acf d.tar.gz d
    [[ $(positions_in d.tar.gz) == 500 && $(positions_in - <d.tar.gz) == 500 ]]
    chunk-convert --quiet d/1.binpack -o d/3.bf
    bsdtar -acf mixed.zip d
    fails_with 1 'mixed.zip: the archive holds files of two kinds' chunk-stat mixed.zip
}

@test "a net is read from an archive" {
    cp "$OWN_DATA"/nets/tiny.bin* .
    bsdtar -acf net.zip tiny.bin.shape tiny.bin
    ckpt-export --net chess768:hidden=16 net.zip -o - | cmp - tiny.bin
}

@test "records that start like a packed file are read as they are" {
    # bulletformat starts with the occupied squares: those of gzip's magic, zstd's, compress's and zip's.
    for ranks in '8/3P4/PP1P3P/KRRRR3' 'P1PPPPPP/PPPP1P2/n1n1bb1r/3K1R2' '8/8/P1PPP2P/KRRRR3' '2P5/PP6/PP1P2P1/4K1R1'; do
        printf '7k/8/8/8/%s w - - 0 1 | 15 | 0.5\n' "$ranks" "$ranks" >in.txt
        chunk-convert --quiet in.txt -o packed.bf
        [[ $(od -A n -t x1 -N 2 packed.bf) =~ 1f\ 8b|28\ b5|1f\ 9d|50\ 4b ]]
        [[ $(positions_in packed.bf) == 2 && $(positions_in - <packed.bf) == 2 ]]
        stream_of packed.bf
    done
}

@test "a folder or a list gives the stream of its files, and other files are ignored" {
    make_parts
    cp "$OWN_DATA/nets/tiny.bin" d/
    echo 'Made on Monday.' >d/notes.txt
    : >d/killed.binpack
    ln -s 1.binpack d/latest.binpack
    expected=$(stream_of d/1.binpack d/deeper/2.binpack)
    printf '\xEF\xBB\xBF# parts\r\n1.binpack\r\n\r\n"deeper"\r\n' >d/list
    [[ $(stream_of d) == "$expected" && $(stream_of d/list) == "$expected" ]]
    [[ $(printf '%s\n' d/1.binpack d/deeper | stream_of --files-from -) == "$expected" ]]
    [[ $(stream_of --weights 3,1 d/deeper d/1.binpack) == "$(stream_of --weights 3,1 d/deeper/2.binpack d/1.binpack)" ]]
    [[ $(positions_in d) == 500 && $(positions_in --files-from d/list) == 500 ]]
    run -0 chunk-stat d
    [[ $output == *'reading 2 files, and ignoring 4 '* ]]

    echo absent.binpack >>d/list
    fails_with 1 "d/list: line 5: there is no file 'absent.binpack'" chunk-stat d/list
    mkdir none
    fails_with 1 'none: empty' batch-stream --net chess768 --batches 1 none
    fails_with 1 'none: empty: the folder holds no training data' chunk-stat none
}

@test "a run validates on a folder" {
    make_parts
    batch-stream --quiet --net chess768 --batch-size 64 "$GAMES" |
        train-step --quiet --net chess768:hidden=16 --run run --steps 1 --validate d
    jq -s -e '.[-1].validation_loss > 0' run/metrics.jsonl
}

@test "more files than descriptors give the same stream" {
    mkdir d
    chunk-convert --quiet "$GAMES" --head 20 -o part.binpack
    gzip -k part.binpack
    tee d/{1..150}.binpack <part.binpack >/dev/null
    tee d/{1..150}.binpack.gz <part.binpack.gz >/dev/null
    expected=$(stream_of d)
    ulimit -n 64
    [[ $(stream_of d/*) == "$expected" && $(positions_in d) == 6000 ]]
}

@test "Leela data streams alike from any archive" {
    chunk-convert --quiet "$OWN_DATA/leela/games.pgn" -o chunks/
    chunk-convert --quiet chunks -o all.chunkpack
    leela=(batch-stream --quiet --net leela --skip-factor 1 --batch-size 8 --batches 2)
    "${leela[@]}" chunks >expected
    mkdir kept
    for archive in a.tar.gz a.zip a.7z; do
        bsdtar -acf kept/$archive chunks/*
        "${leela[@]}" kept | cmp - expected
        [[ $(positions_in kept/$archive) == "$(positions_in chunks)" ]]
        rm kept/$archive
    done
    bzip2 -k all.chunkpack
    "${leela[@]}" all.chunkpack.bz2 | cmp - <("${leela[@]}" all.chunkpack)
}

@test "endgames whose bytes start like a Leela record are read as what they are, alone or in a folder" {
    mkdir d
    # The first four ranks hold only b1, or b1 and c1, which reads as version 2 or 6.
    for _ in {1..20}; do
        printf '%s\n' '8/8/8/k7/8/8/8/1K6 w - - 0 1 | 0 | 0.5' '8/8/8/k7/8/8/8/1KN5 w - - 0 1 | 0 | 0.5'
    done >endings.txt
    for format in bf marlin; do
        chunk-convert endings.txt -o d/2.$format
        tail -n +2 endings.txt | chunk-convert - -o d/6.$format
        [[ $(positions_in d/2.$format) == 40 && $(positions_in d/6.$format) == 39 && $(positions_in d) == 79 ]]
        chunk-stat --json d | jq -e '.positions == 79'
        rm d/*
    done
}
