#!/usr/bin/env bats
# match-run with engines that behave: schedules, openings, statistics and output.

load common
load match_run_common

@test "a pair shares its round and its opening, with colours swapped" {
  play "" "" -openings file="$OWN_DATA/match/book.epd" -rounds 3 -pgnout file=a.pgn >out
  [[ $(tag_values Round a.pgn | xargs) == "1 1 2 2 3 3" ]]
  [[ $(tag_values White a.pgn | xargs) == "a b a b a b" ]]
  [[ $(tag_values FEN a.pgn | uniq | wc -l) == 3 ]]
  grep -Eq '^Finished game 6 \(b vs a\): [-01/2]+ \{.*\}$' out
  grep -Eq '^Score of a vs b: [0-9] - [0-9] - [0-9]  \[[01]\.[0-9]{3}\] 6$' out
}

@test "a round robin has every pairing, and a gauntlet only the first engine's" {
  play "" "" -engine name=c -maxmoves 1 -pgnout all.pgn
  play "" "" -engine name=c -maxmoves 1 -tournament gauntlet -pgnout first.pgn
  [[ $(tag_values White all.pgn | xargs) == "a b a c b c" ]]
  [[ $(tag_values White first.pgn | xargs) == "a b a c" ]]
}

@test "a PGN book's moves are sent to the engines and marked in the games" {
  printf '[Event "?"]\r\n\r\n1.e4 e5 (1...c5) 2.Nf3 Nc6 *' >book.txt
  play log=log "" -openings file=book.txt plies=3 -maxmoves 1 -pgnout a.pgn
  grep -q '^position startpos moves e2e4 e7e5 g1f3$' log
  grep -q '^1. e4 {book} e5 {book} 2. Nf3 {book} [^ ]* {0.00/3 ' a.pgn
}

@test "a zipped book is the same book" {
  python3 -m zipfile -c book.epd.zip "$OWN_DATA/match/book.epd"
  play "" "" -openings file="$OWN_DATA/match/book.epd" -maxmoves 1 -pgnout a.pgn
  run -0 play "" "" -openings file=book.epd.zip -maxmoves 1 -pgnout a.pgn
  [[ $output == *"already over"* ]]
}

@test "Chess960 is announced to the engines for the openings that need it" {
  play log=log "" -openings file="$OWN_DATA/match/book.epd" start=3 -rounds 2 -maxmoves 1 -pgnout a.pgn
  [[ $(sed -n 's/setoption name UCI_Chess960 value //p' log | xargs) == "true false" ]]
  [[ $(tag_values Variant a.pgn | xargs) == "Chess960 Chess960" ]]
}

@test "pgn-extract finds nothing wrong in standard games, Chess960 games and forfeits" {
  PATH=$PATH:/usr/games
  command -v pgn-extract || skip "pgn-extract is not installed"
  play "" "fault=illegal at=300" -openings file="$OWN_DATA/match/book.epd" random=1 -rounds 20 -pgnout a.pgn
  play "" "" -variant fischerandom -rounds 40 -event 'a "b" \ c' -pgnout a.pgn
  play "fault=crash at=1" "" -pgnout a.pgn
  grep -q ' O-O' a.pgn
  pgn-extract -s --nobadresults -o kept.pgn a.pgn 2>complaints
  cat complaints
  [[ ! -s complaints && $(grep -c '^\[Event ' kept.pgn) == 122 ]]
}

@test "as a generator it writes only PGN, which a seed alone decides" {
  play "" "" -rounds 10 -pgnout file=- >first.pgn 2>log
  play "" "" -rounds 10 -pgnout file=- >other.pgn
  seed=$(sed -n 's/^match-run: seed \([0-9]*\);.*/\1/p' log)
  play "" "" -rounds 10 -pgnout file=- -srand "$seed" -concurrency 3 >again.pgn
  [[ $(tag_values MatchRun first.pgn) == "$(tag_values MatchRun again.pgn)" ]]
  [[ $(tag_values PlyCount first.pgn) != "$(tag_values PlyCount other.pgn)" ]]
  grep -q 'Score of a vs b' log
  run ! grep -E 'Score of|Finished' first.pgn
}

@test "a reader that leaves ends the generator and its engines" {
  play log=log "" -rounds 1e6 -pgnout file=- | head -n 1
  all_ended log
}

@test "identical games are reported" {
  run -0 play "" "" -rounds 3
  [[ $output == *"game 3 is identical"* && $output == *"Repeated games: 4 of 6"* ]]
  run -0 play "" "" -rounds 3 -openings random=6 -srand 1
  [[ $output != *identical* ]]
}

@test "a match without openings stops when its games only repeat, even under --quiet" {
  run -1 play "" "" -maxmoves 2 -rounds 1000 -pgnout a.pgn --quiet
  [[ $output == *"100 of 102 games repeat"*"-openings random=8"* ]]
  run -1 play "" "" -maxmoves 2 -rounds 1000 -pgnout a.pgn --quiet
  [[ $(grep -c '^\[Event ' a.pgn) == 102 ]]
  run -0 play "" "" -maxmoves 2 -rounds 150 -openings random=1
}

@test "repeated games leave the error as it was, and end a test that has no more openings" {
  flags=(-openings file="$OWN_DATA/match/book.epd" --tsv --quiet)
  [[ $(play "" "" "${flags[@]}" -rounds 3 | cut -f 6,7) == "$(play "" "" "${flags[@]}" -rounds 30 | cut -f 6,7)" ]]
  fails_with 1 "the test can have no verdict" play "" "" "${flags[@]}" -maxmoves 1 -sprt elo0=0 elo1=5
}

@test "a button is pressed by true and not by false" {
  play log=pressed "" -each option.Clear=true -maxmoves 1
  play log=left "" -each option.Clear=false -maxmoves 1
  grep -qx 'setoption name Clear' pressed
  run ! grep Clear left
  fails_with 2 "Clear takes true or false" play "" "" -each option.Clear=perhaps
}

@test "scores adjudicate, and silence does not" {
  run -0 play "" score=-700 -resign movecount=3 score=700 -games 1 -pgnout a.pgn
  [[ $output == *"1-0 {White wins by adjudication}"* && $(tag_values PlyCount a.pgn) == 6 ]]
  run -0 play score=none "" -draw movenumber=1 movecount=1 score=10 -games 1
  [[ $output != *adjudication* ]]
}

@test "no statistic is NaN for all wins, all draws or a single game" {
  {
    play "" score=-900 -resign movecount=1 score=500 -rounds 3 -sprt elo0=0 elo1=5
    play "" "" -maxmoves 1 -rounds 3 -sprt elo0=0 elo1=5 model=logistic
    play "" "" -games 1
    play "" "" --max-time 0 -sprt elo0=0 elo1=5
  } >out
  grep -q 'Elo: n/a +/- n/a' out
  run ! grep -Eiw 'nan|inf' out
}

@test "SPRT without -rounds runs to either verdict, and a second run keeps it" {
  flags=(-resign movecount=1 score=500 -openings random=4 -sprt elo0=0 elo1=20 -concurrency 2 --quiet)
  play "" score=-900 "${flags[@]}" -pgnout a.pgn >first
  grep -q 'H1 was accepted' first
  cp a.pgn before.pgn
  play "" score=-900 "${flags[@]}" -pgnout a.pgn | cmp - first
  cmp a.pgn before.pgn
  play score=-900 "" "${flags[@]}" | grep -q 'H0 was accepted'
}

@test "--json prints one object, and --quiet leaves stderr empty" {
  play "" score=-900 -resign movecount=1 score=500 -rounds 2 -srand 7 --json --quiet 2>errors >out
  [[ ! -s errors && $(<out) == '{"format_version":1,"seed":7,"games":4,'*'"pairings":[{"player":'*'"opponent":'*'}' ]]
  grep -qF '"wins":4,"losses":0,"draws":0,"pentanomial":[0,0,0,0,2],"score":1.0,"elo":null' out
}

@test "--max-time ends a match with no -rounds, on a whole pair" {
  # A slow machine may use up the time before the first game.
  for time in 0.5s 4s 30s; do
    play "" "" -openings random=4 --max-time $time -pgnout a.pgn
    games=$(grep -c '^\[Event ' a.pgn || true)
    ((games <= 2)) || break
  done
  ((games > 2 && games % 2 == 0))
}

@test "engines without names get their own, told apart" {
  ln -s "$MOCK" mock
  run -0 match-run -engine cmd=./mock -engine "cmd=./mock style=1" -each nodes=1
  [[ $output == *"Score of Mock vs Mock #2:"* ]]
}

@test "many games at once are not held to the soft limit on open files" {
  mock_match share=1 "" -openings random=4 -rounds 20 -maxmoves 2 -concurrency 20 -each st=0.05 timemargin=60000
  run -0 prlimit --nofile=64: "${MATCH[@]}"
  [[ $output == *"] 40"* ]]
}

@test "a bad book is one error that names the line" {
  printf '4k3/8/8/8/8/8/8/R3K3 w - -\n\nnonsense\n' >bad.epd
  : >empty.epd
  fails_with 1 "bad.epd: line 3: bad FEN 'nonsense'" play "" "" -openings file=bad.epd
  fails_with 1 "empty.epd: it has no openings" play "" "" -openings file=empty.epd
  fails_with 1 "absent.epd" play "" "" -openings file=absent.epd
}

@test "the manual names every flag that --help does" {
  match-run --version | grep -q '^match-run (plyline) [0-9]'
  match-run --help | grep -oE '^  -[-a-z]+' >flags
  has_lines 20 . flags
  while read -r flag; do
    grep -qF -- "**$flag**" "$ROOT/man/match-run.1.md"
  done <flags
}

@test "Stockfish plays every form of opening" {
  need_stockfish
  need_outside_data
  run -0 match-run -engine depth=2 -engine depth=1 -each "cmd=$PLYLINE_STOCKFISH" -rounds 8 -maxmoves 40 \
    -openings "file=$PLYLINE_TEST_DATA/rating/openings/forms.epd"
  [[ $output == *"] 16"* && $output != *Forfeits* ]]
}
