#!/usr/bin/env bats
# What killed generators, power losses and broken downloads leave, and archives whose files differ.

load common

GAMES=$OWN_DATA/games.binpack

as_text() {
    chunk-convert "$@" -o - --output-format text
}

stream() {
    batch-stream --net chess768 --no-filters --batch-size 64 --batches 4 --threads 1 "$@" -o stream
}

# is_start_of PART WHOLE LINES: PART has at least so many lines, and WHOLE starts with them.
is_start_of() {
    (($(wc -l <"$1") >= $3))
    head -n "$(wc -l <"$1")" "$2" | cmp - "$1"
}

@test "cut xz, bzip2 and lz4 give the records that were unpacked before the cut" {
    chunk-convert "$GAMES" -o a.bf
    as_text a.bf >whole
    for packer in xz 'bzip2 -1' 'lz4 -B4'; do
        $packer -c a.bf >packed
        head -c $((3 * $(wc -c <packed) / 4)) packed >cut.bf
        # On an error, lz4 may end before it has written what it unpacked. The cut lies in its eighth block.
        bytes=$((7 * 65536))
        [[ $packer == lz4* ]] || bytes=$({ ${packer% *} -dc <cut.bf || true; } | wc -c)
        ((bytes > 131072))
        as_text cut.bf >part 2>log
        grep 'warning: .*truncated' log
        [[ $packer != xz ]] || bytes=$((bytes / 65536 * 65536))
        is_start_of part whole $((bytes / 32))
    done
}

@test "a cut zip or tar gives its whole records, from a file or a pipe" {
    for name in a.bf a.txt; do
        chunk-convert "$GAMES" --head 2000 -o $name
        cp $name "2$name"
        as_text $name "2$name" >whole
        for archive in a.zip a.tar a.tar.gz; do
            bsdtar -acf $archive $name "2$name"
            head -c $((3 * $(wc -c <$archive) / 4)) $archive >cut$archive
            as_text cut$archive >part 2>log
            grep 'warning: .*truncated' log
            is_start_of part whole 2100
            as_text - <cut$archive | cmp - part
            stream cut$archive 2>&1 | grep 'warning: .*truncated'
            stream - <cut$archive 2>&1 | grep 'warning: .*truncated'
        done
    done
}

@test "each text file of an archive is judged alone, and named in messages" {
    mkdir d
    chunk-convert "$GAMES" --head 4000 -o d/1.txt
    awk -F ' [|] ' -v OFS=' | ' '$1 ~ / b / { $2 = 0 - $2; $3 = sprintf("%.1f", 1 - $3) } 1' d/1.txt >d/2.txt
    as_text d >expected
    cat d/1.txt d/1.txt | cmp - expected
    bsdtar -acf d.zip d/1.txt d/2.txt
    bsdtar -cf nested.tar d.zip
    as_text d.zip 2>log | cmp - expected
    grep 'd.zip: d/2.txt: the scores look inverted' log
    as_text - <nested.tar | cmp - expected
    chunk-stat --json d.zip | jq -e '.positions == 8000 and any(.warnings[]; contains("d/2.txt: the scores"))'
    stream d.zip 2>&1 | grep 'd/2.txt: the scores look inverted'
    sed -i '3s/.*/nonsense/' d/2.txt
    bsdtar -acf d.zip d/1.txt d/2.txt
    fails_with 1 'd.zip(d/2.txt): line 3' chunk-convert d.zip -o out.bf
}

@test "a file that is cut inside its first game is skipped among others, and refused alone" {
    for format in vf binpack bf; do
        mkdir $format
        chunk-convert "$GAMES" --head 300 -o $format/2.$format
        head -c 20 $format/2.$format | tee $format/1.$format >$format/3.$format
        as_text $format 2>log | cmp - <(as_text $format/2.$format)
        grep "warning: $format/3.$format: .*skipped" log
        chunk-stat --json $format | jq -e '.positions == 300 and .faults == []'
        stream $format 2>&1 | grep "warning: $format/1.$format: .*skipped"
        fails_with 1 'nothing before is whole' stream $format/[13].$format
        run -1 chunk-convert $format/[13].$format -o out.bf
        run -1 chunk-stat $format/1.$format
    done
    fails_with 1 'vf/1.vf: it has a weight' stream vf/1.vf vf/2.vf --weights 1,1
}

@test "a file that is cut and padded with zeros gives what the cut file does" {
    for format in vf binpack bin bf marlin; do
        chunk-convert "$GAMES" -o a.$format
        as_text a.$format >whole
        head -c 20003 a.$format >cut.$format
        cp cut.$format padded.$format
        truncate -s 900000 padded.$format
        as_text padded.$format >part 2>log
        grep 'warning: .*truncated' log
        as_text cut.$format | cmp - part
        is_start_of part whole 400
        stream padded.$format 2>&1 | grep 'warning: .*truncated'
    done
}

@test "plain that ends in zeros anywhere in an entry gives the entries before, and names where that one starts" {
    chunk-convert "$GAMES" --head 3 -o a.plain
    head -n 12 a.plain >two.plain
    for ((size = $(wc -c <two.plain); size < $(wc -c <a.plain); size += 3)); do
        head -c $size a.plain >cut.plain
        truncate -s 4096 cut.plain
        chunk-convert cut.plain -o - --output-format plain 2>log | cmp - two.plain
        grep -q 'warning: .*line 13: truncated' log
    done
}
