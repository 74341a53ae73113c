# All that two match runners must agree on, for tests/cli/fastchess.bats and tests/bench/fastchess-agreement.

# transcript COMMAND...: plays a match in the current folder. Prints its output, games and final positions, without
# times, opening names and the tags that only match-run writes.
transcript() {
    local status=0
    rm -f games.pgn final.epd config.json
    "$@" -pgnout file=games.pgn nodes=true seldepth=true pv=true -epdout file=final.epd >output 2>errors || status=$?
    # The signs of NaN and of 0 depend on rounding.
    grep -v -E '^(Total Time|File .* has CRC32|Warning; Bayesian)' output | sed 's/-nan/ nan/g; s/-0\.00/ 0.00/g; s/  */ /g'
    tr '\n' ' ' <games.pgn | sed -E 's/\[Event /\n&/g' |
        sed -E 's/\[(Event|Date|Game[A-Za-z]*|ECO|Opening|MatchRun|[A-Za-z]*Signature|Variant|SetUp|FEN) "[^"]*"\]//g' |
        sed -E 's/\[(PlyCount|Termination|TimeControl) ("[^"]*")\]/<\1 \2>/g; s/(<TimeControl[^>]*>)(.*<Termination[^>]*>)/\2 \1/' |
        sed -E 's/ [0-9]+\.[0-9]{3}s//g; s/ +/ /g'
    echo
    cat final.epd
    echo "status $status"
}
