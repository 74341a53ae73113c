#!/usr/bin/env bats
# ordo-rank on games written here.

load common

# games WHITE BLACK WINS DRAWS LOSSES
games() {
    local white=$1 black=$2 result count
    shift 2
    for result in 1-0 1/2-1/2 0-1; do
        for ((count = 0; count < $1; ++count)); do
            printf '[White "%s"]\n[Black "%s"]\n[Result "%s"]\n\n%s\n\n' "$white" "$black" "$result" "$result"
        done
        shift
    done
}

# field EXPRESSION: of the JSON on standard input, as r.
field() {
    python3 -c "import json, sys; r = json.load(sys.stdin); print($1)"
}

@test "a score of 76% is 202 points, in Ordo's layout" {
    games a b 18 2 5 >g.pgn
    ordo-rank -Qa-2.5 -N2,1 -U0,1,3 -pg.pgn | cmp - <(ordo-rank --average -2.5 -N 2,1 --columns=0,1,3 -- g.pgn)
    fails_with 1 "'-a.b'" ordo-rank -A -a.b g.pgn
    ordo-rank -a0 -Ab g.pgn -o table -c csv
    printf '%s\n' '' \
        '   # PLAYER    :  RATING  POINTS  PLAYED   (%)' \
        '   1 a         :   202.0    19.0      25    76' \
        '   2 b         :     0.0     6.0      25    24' '' \
        'White advantage = 0.00' 'Draw rate (equal opponents) = 50.00 %' '' | cmp - table
    grep -Fx '1,"a",202.0,"-",19.00,25,76.00' csv
}

@test "standard input, gzip, CRLF and UTF-16 give the same table" {
    games a b 3 2 1 >g.pgn
    ordo-rank g.pgn >plain
    gzip <g.pgn | ordo-rank - | cmp - plain
    sed 's/$/\r/' g.pgn | iconv -t UTF-16 | ordo-rank | cmp - plain
}

@test "a report replaces neither an input nor another report" {
    games a b 3 2 1 >g.pgn
    echo 'a,3000' >anchors.csv
    fails_with 2 'would replace an input' ordo-rank -m anchors.csv -c ./anchors.csv g.pgn
    [[ $(<anchors.csv) == a,3000 ]]
    fails_with 2 'cannot share a file' ordo-rank -o both -c both g.pgn
    fails_with 2 'cannot share a file' ordo-rank -o both -g both g.pgn
    fails_with 2 'cannot share a file' ordo-rank -o both -c ./both g.pgn
    [[ ! -e both ]]
    echo 'a,alias' >aliases.csv
    fails_with 2 'would replace an input' ordo-rank -Y aliases.csv -o aliases.csv g.pgn
}

@test "errors depend on the seed and not on the threads" {
    { games a b 9 9 5 && games b c 9 9 5; } >g.pgn
    ordo-rank -s50 -n1 g.pgn >one
    ordo-rank -s50 -n2 g.pgn | cmp - one
    ordo-rank -s50 --seed 42 g.pgn | cmp - one
    [[ $(ordo-rank -s50 --seed 1 g.pgn) != "$(<one)" ]]
}

@test "--best prefers a sure rating and --next an unsure one" {
    { games sure master 150 200 50 && games lucky master 2 1 0 && games weak master 50 200 150; } >g.pgn
    [[ $(ordo-rank -A master --best g.pgn) == sure ]]
    [[ $(ordo-rank -A master --best --except sure g.pgn) == master ]]
    [[ $(ordo-rank -A master --next 9 g.pgn) == $'lucky\nsure\nweak' ]]
    [[ $(ordo-rank -A master --next 1 --explore=-1 g.pgn) == sure ]]
}

@test "a perfect scorer gets a marked bound and a warning" {
    { games a b 3 2 1 && games top a 4 0 0; } >g.pgn
    ordo-rank -q -s 20 g.pgn >table 2>warnings
    grep -E '1 top +> :' table
    grep "'top' won every game" warnings
    [[ $(ordo-rank --json g.pgn | field 'r["players"][0]["bound"]') == floor ]]
}

@test "groups that never met are refused unless forced or anchored" {
    { games a b 3 2 1 && games c d 1 2 3; } >g.pgn
    fails_with 1 "2 groups ('a' and 1 more, 'c' and 1 more) never played" ordo-rank g.pgn -o table
    [[ ! -e table ]]
    ordo-rank -G g.pgn 2>&1 | grep 'cannot be compared'
    printf 'a;100\r\n"c" ; 900\r\n' >anchors
    ordo-rank -m anchors g.pgn | grep -E 'c +: +900.0'
}

@test "aliases merge players, and lists and thresholds drop them" {
    { games a b 3 2 1 && games "A, v2" b 1 1 1 && games c b 1 0 1; } >g.pgn
    echo 'a,"A, v2"' >aliases
    echo 'A, v2' >names
    local played='sorted((p["name"], p["games"]) for p in r["players"])'
    [[ $(ordo-rank -Y aliases -t 3 --json g.pgn | field "$played") == "[('a', 9), ('b', 11)]" ]]
    [[ $(ordo-rank -x names --json g.pgn | field "$played") == "[('a', 6), ('b', 8), ('c', 2)]" ]]
}

@test "a spreadsheet's tabs separate cells even if a name has a comma, and a main name cannot be empty" {
    { games a b 3 2 1 && games "A, v2" b 1 1 1; } >g.pgn
    for row in $'a\tA, v2' $'a,\t"A, v2"'; do
        echo "$row" >aliases
        [[ $(ordo-rank -Y aliases --json g.pgn | field 'sorted(p["name"] for p in r["players"])') == "['a', 'b']" ]]
    done
    echo ',a' >aliases
    fails_with 1 'aliases: line 1: the main name, in the first cell, is empty' ordo-rank -Y aliases g.pgn
}

@test "names stay text in CSV and JSON" {
    games '=sum(\"x\")' $'Ren\xe9' 2 1 1 >g.pgn
    ordo-rank -c - g.pgn | grep -aF "1,\"'=sum(\"\"x\"\")\","
    [[ $(ordo-rank --json g.pgn | field 'ascii([p["name"] for p in r["players"]])') == "['=sum(\"x\")', 'Ren\\ufffd']" ]]
}

@test "names in Latin-1 are kept as bytes, and a warning tells why they differ from those in UTF-8" {
    { games $'Ren\xe9' b 2 1 1 && games $'Ren\xe8' b 1 1 1; } >latin.pgn
    games $'Ren\xc3\xa9' b 1 0 1 >utf8.pgn
    ordo-rank -A $'Ren\xe9' -c table.csv latin.pgn 2>log
    [[ $(LC_ALL=C grep -c $'"Ren[\xe8\xe9]"' table.csv) == 2 ]]
    grep 'in the games matches only a name of the same bytes; the name is not UTF-8' log
    printf 'c,Ren\xe9\n' >aliases
    ordo-rank -Y aliases utf8.pgn 2>&1 | grep 'in the synonyms matches only'
    fails_with 1 'the name is not UTF-8' ordo-rank -A $'Ren\xe9' utf8.pgn
    iconv -f UTF-8 -t UTF-16LE utf8.pgn >unmarked.pgn
    fails_with 1 'without a byte-order mark' ordo-rank unmarked.pgn
}

@test "games that cannot be rated are counted and located" {
    { games a b 1 1 1 && printf '[White "a"]\n[Black "b"]\n[Result "*"]\n*\n'; } >g.pgn
    ordo-rank g.pgn 2>&1 | grep -F 'not rated: 1 game unfinished: g.pgn: game 4 (line 19)'
}

@test "bad input and wrong flags each get one line" {
    games a b 1 1 1 >g.pgn
    : >empty.pgn
    echo 'a,high' >anchors
    fails_with 1 'empty.pgn: no games' ordo-rank g.pgn empty.pgn
    fails_with 1 "no rated game has the player 'z'" ordo-rank -A z g.pgn
    fails_with 1 "anchors: line 1: 'high' is not a number" ordo-rank -m anchors g.pgn
    echo 'a;3.200' >anchors
    fails_with 1 'may mark thousands' ordo-rank -m anchors g.pgn
    fails_with 1 'nowhere/table' ordo-rank -o nowhere/table g.pgn
    fails_with 2 'did you mean --anchor' ordo-rank --ancor a g.pgn
    fails_with 2 'need errors' ordo-rank -e matrix g.pgn
    fails_with 2 'would replace the games' ordo-rank -o g.pgn g.pgn
}

@test "--next lists a player whose games leave it no error" {
    printf '[White "%s"]\n[Black "%s"]\n[Result "1/2-1/2"]\n\n1/2-1/2\n\n' master a a master >g.pgn
    [[ $(ordo-rank -A master -D --next 9 g.pgn) == a ]]
}

# tagged TAGS GAMES_ARGUMENT...: those games, each with more tags.
tagged() {
    games "${@:2}" | sed "s|^\[Result .*|&\n$1|"
}

played() {
    ordo-rank --json "$@" | field '" ".join(sorted("%s:%d" % (p["name"], p["games"]) for p in r["players"]))'
}

@test "an accent may be a character of its own, in the games, the lists and the flags" {
    local composed=$'Zo\xc3\xab' decomposed=$'Zoe\xcc\x88'
    { games "$composed" b 2 1 1 && games "$decomposed" b 1 1 1 && games c b 1 0 1; } >g.pgn
    [[ $(played -A "$decomposed" g.pgn) == "$composed:7 b:9 c:2" ]]
    echo "$decomposed" >names
    [[ $(played -x names g.pgn) == "b:2 c:2" ]]
    echo "c,$decomposed" >aliases
    [[ $(played -Y aliases g.pgn) == "b:9 c:9" ]]
}

@test "a file counts once, by whatever paths it is named" {
    games a b 3 2 1 >g.pgn
    ln -s g.pgn soft.pgn
    ln g.pgn hard.pgn
    # shellcheck disable=SC2094  # It is only read.
    [[ $(played -p g.pgn g.pgn "$PWD/g.pgn" soft.pgn hard.pgn - <g.pgn) == "a:6 b:6" ]]
}

@test "a name with two signatures is two players, and the later keeps it" {
    games a b 1 0 0 >unsigned.pgn
    tagged '[WhiteSignature "1111111111111111"]' a b 1 0 5 >weak.pgn
    tagged '[WhiteSignature "2222222222222222"]' a b 3 0 1 >strong.pgn
    [[ $(played unsigned.pgn weak.pgn strong.pgn) == "a:4 a@11111111:7 b:11" ]]
    [[ $(played strong.pgn weak.pgn) == "a:6 a@22222222:4 b:10" ]]
    echo a >aliases
    [[ $(played -Y aliases strong.pgn weak.pgn) == "a:10 b:10" ]]
}

@test "a match without signatures is of the same players if it is continued, but not if they start another" {
    local signatures='[WhiteSignature "1111111111111111"] [BlackSignature "2222222222222222"]'
    tagged '[MatchRun "1 0a 1 1 01"]' a b 1 0 1 >old.pgn
    tagged "[MatchRun \"1 0a 1 3 02\"] $signatures" a b 1 1 1 >continued.pgn
    tagged "[MatchRun \"1 0b 1 1 03\"] $signatures" a b 1 1 1 >other.pgn
    tagged "[MatchRun \"1 0c 1 1 04\"] $signatures" c b 1 1 1 >newcomer.pgn
    [[ $(played old.pgn continued.pgn other.pgn) == "a:8 b:8" ]]
    [[ $(played old.pgn newcomer.pgn) == "a:2 b:5 c:3" ]]
    [[ $(played old.pgn other.pgn) == "a:3 a@0a:2 b:5" ]]
    [[ $(played other.pgn old.pgn) == "a:2 a@11111111:3 b:5" ]]
    tagged '[MatchRun "1 0d 1 1 05"]' a b 1 0 1 >>old.pgn
    run -0 ordo-rank old.pgn
    [[ $output == *"played 2 matches with different engines, nets or settings"* ]]
}

@test "crashes and repeated games are not rated, and losses on time are" {
    {
        tagged '[Termination "time forfeit"]' a b 1 0 1
        tagged '[Termination "abandoned"]' a b 0 0 4
        tagged '[MatchRun "1 0a 1 1 0b"]' a b 8 0 0
        tagged '[MatchRun "1 0a 1 2 0b"]' b a 8 0 0
    } >g.pgn
    [[ $(played g.pgn) == "a:4 b:4" && $(played --all-games g.pgn) == "a:22 b:22" ]]
    tagged '[Termination "illegal move"]' a b 2 0 0 >g.pgn
    fails_with 1 'no games to rate among the 2 read: 2 games forfeited' ordo-rank g.pgn
}

@test "a game that stops among its tags is reported as truncated, unless all games are only tags" {
    for cut in '' '[Round "1'; do
        { games a b 1 1 1 && printf '[White "a"]\n[Black "b"]\n[Result "1-0"]\n%s' "$cut" && games a b 1 0 0; } >g.pgn
        ordo-rank g.pgn 2>&1 | grep -F '1 game truncated or damaged: g.pgn: game 4 (line 19)'
    done
    games a b 1 1 1 | grep '^\[' >g.pgn
    [[ -z $(ordo-rank g.pgn 2>&1 >/dev/null) ]]
}

@test "errors follow the games' own draw rate where the default is far off, unless one is given" {
    games a b 10 180 10 >g.pgn
    # A game's score has the variance 0.025, so 200 give 1.96 * sqrt(0.025 / 200) * 4 * 175.2 = 15.4 points.
    [[ $(ordo-rank -A b -s 1000 --json g.pgn | field 'max(p["error"] for p in r["players"]) // 2') == 7.0 ]]
    [[ $(ordo-rank -A b -s 1000 -d 50 --json g.pgn | field 'max(p["error"] for p in r["players"]) > 30') == True ]]
}

@test "bzip2 and zip give the same table" {
    games a b 3 2 1 >g.pgn
    python3 -c 'import bz2; open("g.pgn.bz2", "wb").write(bz2.compress(open("g.pgn", "rb").read()))'
    python3 -m zipfile -c g.zip g.pgn
    [[ $(played g.pgn.bz2) == "a:6 b:6" && $(played g.zip) == "a:6 b:6" ]]
}
