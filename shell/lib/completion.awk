# Turns the --help of the command "name" into its completion for "shell", bash or zsh. A flag's line there is
#
#   --output, -o FILE           Where to write.
#
# with the description from column 31 on, where further lines of it start too.

# Adds the flags of the last such line to the lists. A value belongs to the flags before it.
function add_flags(i, word, value, action, argument) {
    sub(/\. [A-Z].*|[.:]$/, "", text)
    gsub(/[][\\]/, "\\\\&", text)
    gsub(/'/, "'\"'\"'", text)
    for (i = 1; i <= split(names, word, ",? +"); i++) {
        if (word[i] !~ /^-/) continue
        for (value = i; word[value] ~ /^-/;) value++
        argument = word[value]
        action = argument ~ /^(N|X|TIME|WHEN|PERCENT)$/ ? " " : argument == "BOOL" ? "(true false)" : "_files"
        gsub(/:/, "\\:", argument)
        all = all " " word[i]
        with_value = with_value (argument == "" ? "" : " " word[i])
        for_zsh = for_zsh "    '*" word[i] (argument != "" && word[i] ~ /^--/ ? "=" : "") "[" text "]"
        for_zsh = for_zsh (argument == "" ? "" : ":" argument ":" action) "' \\\n"
    }
    names = ""
}

BEGIN { COLUMN = 31 }

/^Example/ { exit }

match($0, /^ +/) && RLENGTH == COLUMN - 1 {
    text = text (text == "" ? "" : " ") substr($0, COLUMN)
    next
}

{ add_flags() }

/^  -/ {
    has_description = substr($0, COLUMN - 2, 2) == "  "
    names = has_description ? substr($0, 1, COLUMN - 1) : $0
    text = has_description ? substr($0, COLUMN) : ""
}

END {
    add_flags()
    if (all == "") {
        print name ": its --help lists no flags" >"/dev/stderr"
        exit 1
    }
    if (shell == "zsh") {
        print "#compdef " name "\n_arguments \\\n" for_zsh "    '*:file:_files'"
        exit
    }
    function_name = "_plyline_" name
    gsub(/-/, "_", function_name)
    print function_name "() {"
    print "    [[ $2 == -* && '" with_value " ' != *\" $3 \"* ]] || return 0"
    print "    mapfile -t COMPREPLY < <(compgen -W '" all "' -- \"$2\")"
    print "}"
    print "complete -o default -F " function_name " " name
}
