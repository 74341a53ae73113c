# What the tests of match-run share. Load it after "common".
# shellcheck disable=SC2034  # The test files use these variables.

MOCK=$BUILD/tests/mock-engine

# mock_match KEYS_OF_A KEYS_OF_B FLAG...: sets MATCH to the command for mock engines a and b at depth 1.
mock_match() {
  MATCH=(match-run -each "cmd=$MOCK" depth=1 -engine name=a "args=$1" -engine name=b "args=style=1 $2" "${@:3}")
}

# The same, and runs it.
play() {
  mock_match "$@"
  "${MATCH[@]}"
}

# tag_values NAME FILE
tag_values() {
  sed -n "s/^\[$1 \"\(.*\)\"\]\$/\1/p" "$2"
}

# has_lines COUNT PATTERN FILE: at least so many.
has_lines() {
  [[ -e $3 ]] && (($(grep -c "$2" "$3") >= $1))
}

# One game a line, without what differs between runs, sorted.
games_of() {
  tr '\n' ' ' <"$1" | sed -E 's/ ?[0-9]+\.[0-9]{3}s//g; s/\[(Date|Game[A-Za-z]*) "[^"]*"\]//g; s/ *\[Event/\n&/g' |
    sed -E 's/^ +| +$//g; /^$/d' | sort
}

# all_ended LOG: every process that the mock logged is gone, or a zombie.
all_ended() {
  local pid
  while read -r _ pid; do
    if grep -qs '^State:.[^Z]' "/proc/$pid/status"; then
      return 1
    fi
  done < <(grep '^pid ' "$1")
}
