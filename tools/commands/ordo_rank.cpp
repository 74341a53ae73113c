#include "commands/ordo_rank.h"

#include <algorithm>
#include <vector>

#include "core/command_line.h"
#include "core/recipe_file.h"

namespace plyline {
namespace {

// Where the value begins in short flags such as "-WDs100", or npos if none of them takes one.
size_t value_start(const Command& command, const std::string& word) {
    for (size_t at = 1; word.starts_with('-') && at < word.size(); ++at) {
        const Flag* flag = find_flag(command, word.substr(at, 1));
        if (!flag || !flag->value.empty()) {
            return flag ? at + 1 : std::string::npos;
        }
    }
    return std::string::npos;
}

}  // namespace

Command ordo_rank_command() {
    return {
        "ordo-rank",
        "rate players from PGN games, with error bars; takes Ordo's flags",
        "[FLAGS] PGN...",
        "ordo-rank -a 0 -A master -W -D -s 1000 games.pgn\n"
        "ordo-rank -D --best --except master games.pgn.zst",
        {
            {"pgn", "FILE", "Games: PGN, packed or not, or a folder. - is standard input.", {"p"}},
            {"pgn-list", "FILE", "A file that names a PGN file on each line.", {"P"}},
            {"synonyms", "FILE", "Rows of main,other,...: names of one player.", {"aliases", "Y"}},
            {"include", "FILE", "Keep only the games between these players, one a line.", {"i"}},
            {"exclude", "FILE", "Drop the games of these players, one a line.", {"x"}},
            {"no-warnings", "", "Say nothing of names in those two files that no game has."},
            {"ignore-draws", "", "Drop drawn games.", {"X"}},
            {"all-games", "", "Rate repeated games and engines' crashes too, as Ordo does."},

            {"average", "N", "The mean rating, or the anchor's (default 2300).", {"a"}},
            {"anchor", "NAME", "Give this player the rating of -a.", {"A"}},
            {"multi-anchors", "FILE", "Rows of name,rating: held fixed.", {"m"}},
            {"loose-anchors", "FILE", "Rows of name,rating,uncertainty.", {"y"}},
            {"relations", "FILE", "Rows of newer,older,difference,uncertainty.", {"r"}},
            {"white", "N", "White's advantage (default 0).", {"w"}},
            {"white-error", "N", "Fit it, with this uncertainty about -w.", {"u"}},
            {"white-auto", "", "Fit it freely.", {"W"}},
            {"draw", "PERCENT", "The draw rate between equals (default 50).", {"d"}},
            {"draw-error", "PERCENT", "Fit it, with this uncertainty about -d.", {"k"}},
            {"draw-auto", "", "Fit it freely.", {"D"}},
            {"scale", "N", "The difference that scores 76% (default 202; Elo's is 200.24).", {"z"}},
            {"ML", "", "Fit by the likelihood of wins, draws and losses.", {"M"}},
            {"force", "", "Rate groups that the games do not connect.", {"G"}},

            {"simulations", "N", "Find errors from this many simulations.", {"s"}},
            {"confidence", "PERCENT", "Of the errors (default 95).", {"F"}},
            {"pool-relative", "", "Give errors relative to the mean, not the anchor.", {"V"}},
            {"no-pairs", "", "Treat games that share an opening as independent."},
            {"cpus", "N", "Threads for reading and simulating (default: every core).", {"threads", "n"}},
            {"seed", "N", "Of the simulations (default 42)."},

            {"output", "FILE", "Write the table here instead of to standard output.", {"o"}},
            {"csv", "FILE", "Write the table as CSV too.", {"c"}},
            {"json", "", "Print JSON instead of the table."},
            {"best", "", "Print only the player with the highest rating minus error."},
            {"next", "N", "Print only the N players with the highest rating plus error."},
            {"explore", "X", "For --next, add X times the error (default 1)."},
            {"except", "NAME", "Leave this player out of --best and --next. May be repeated."},
            {"runs", "FILE", "Rows of player,setting,seed: compare the settings, not the players."},
            {"columns", "LIST", "Numbers from 0 to 14 (default 0,1,2,3,4,5).", {"U"}},
            {"cfs-show", "", "Add the confidence of being stronger than the next row.", {"J"}},
            {"decimals", "A[,B]", "Of ratings and of percentages (default 1,0).", {"N"}},
            {"column-format", "FILE", "Rows of column,width,heading.", {"b"}},
            {"threshold", "N", "Hide players with fewer games.", {"t"}},
            {"remove-older", "", "Hide the older players of -r.", {"R"}},
            {"head2head", "FILE", "Write each player's results by opponent.", {"j"}},
            {"error-matrix", "FILE", "Write the errors of all differences. Needs -s.", {"e"}},
            {"cfs-matrix", "FILE", "Write the confidence that each is stronger than each. Needs -s.", {"C"}},
            {"groups", "FILE", "Write the connected groups; with no other output, stop there.", {"g"}},
            {"elostat", "", "Write rating.dat, programs.dat and general.dat here.", {"E"}},

            {"silent", "", "Show no progress, but keep warnings.", {"q"}},
            {"terse", "", "Accepted for Ordo's sake; progress is always brief.", {"Q"}},
            {"quiet", "", "Write nothing but errors to stderr."},
            {"timelog", "", "Say when each stage ends."},
            {"table", "", "Show the rating difference for each score.", {"T"}},
            {"help", "", "Show this help.", {"show-switches", "h", "H"}},
            {"version", "", "Show the version.", {"v"}},
            {"license", "", "Show the licence's name.", {"L"}},
        }};
}

Options parse_ordo_arguments(std::span<const std::string> arguments) {
    const Command command = ordo_rank_command();
    std::vector<std::string> separated;
    const auto flags_end = std::ranges::find(arguments, "--");
    bool is_value = false;
    // cxxopts reads a joined value only if it is all letters and digits, unlike that of -U0,1,2.
    for (const std::string& word : std::span(arguments.begin(), flags_end)) {
        const size_t start = is_value ? std::string::npos : value_start(command, word);
        separated.push_back(word.substr(0, start));
        if (start < word.size()) {
            separated.push_back(word.substr(start));
        }
        const Flag* named = word.starts_with("--") ? find_flag(command, dashed_name(word)) : nullptr;
        is_value = start == word.size() || (named != nullptr && !named->value.empty());
    }
    separated.insert(separated.end(), flags_end, arguments.end());
    return parse_command_line(command, separated, {});
}

}  // namespace plyline
