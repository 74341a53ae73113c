#include "commands/match/match_flags.h"

#include <algorithm>
#include <map>
#include <set>

#include "commands/match/engine_flags.h"
#include "core/error.h"
#include "core/numbers.h"
#include "core/text.h"

namespace plyline::match {
namespace {

constexpr uint64_t kMostRounds = 1'000'000'000;
constexpr uint64_t kMostGamesPerRound = 10'000'000;
constexpr uint64_t kMostMoves = 10'000;
constexpr uint64_t kMostRandomPlies = 200;
constexpr uint64_t kMostConcurrency = 1024;
constexpr uint64_t kGeneratorRandomPlies = 8;

// A request while its flags are read, with what cannot be settled until all have been.
struct Draft : MatchRequest {
    std::vector<std::vector<FlagValue>> engines;
    std::vector<FlagValue> each;
    std::optional<bool> is_shuffled;
    std::optional<uint64_t> random_plies;
    bool is_gauntlet = false;
    size_t seeds = 1;
    bool insists_on_pairs = false;
};

void read_openings_flag(Draft& draft, const GivenFlag& flag) {
    OpeningSettings& openings = draft.match.openings;
    for (const FlagValue& value : flag.pairs()) {
        if (value.key == "file") {
            openings.file = value.text;
        } else if (value.key == "format") {
            openings.format = value.choice({"epd", "pgn"}) == 0 ? BookFormat::epd : BookFormat::pgn;
        } else if (value.key == "order") {
            draft.is_shuffled = value.choice({"random", "sequential"}) == 0;
        } else if (value.key == "plies") {
            openings.book_plies = value.count(0, 2 * kMostMoves);
        } else if (value.key == "start") {
            openings.first = value.count(1, kMostRounds) - 1;
        } else if (value.key == "random") {
            draft.random_plies = value.count(0, kMostRandomPlies);
        } else if (value.key == "srand") {
            draft.match.seed = value.count(0, UINT64_MAX);
        } else {
            value.refuse_key({"file", "format", "order", "plies", "start", "random", "srand"});
        }
    }
    if (openings.file.empty() && !draft.random_plies) {
        throw UsageError("-openings needs file=BOOK, or random=N for N random plies");
    }
}

void read_rule_flag(Draft& draft, const GivenFlag& flag) {
    AdjudicationRules& rules = draft.match.adjudication;
    const bool is_resign = flag.name == "-resign";
    ScoreRule& rule = is_resign ? rules.resign : rules.draw;
    bool has_score = false;
    for (const FlagValue& value : flag.pairs()) {
        if (value.key == "movenumber" || value.key == "number") {
            rule.first_move = value.count(0, kMostMoves);
        } else if (value.key == "movecount" || value.key == "count") {
            rule.moves = value.count(1, kMostMoves);
        } else if (value.key == "score") {
            rule.centipawns = static_cast<int64_t>(value.count(is_resign ? 1 : 0, 1'000'000));
            has_score = true;
        } else if (value.key == "twosided" && is_resign) {
            rules.is_two_sided = value.boolean();
        } else {
            value.refuse_key({"movenumber", "movecount", "score", is_resign ? "twosided" : "count"});
        }
    }
    if (rule.moves == 0 || !has_score) {
        throw UsageError("{} needs movecount= and score=", flag.name);
    }
}

void read_sprt_flag(Draft& draft, const GivenFlag& flag) {
    constexpr double kSmallestRisk = 1e-9;
    constexpr double kLargestRisk = 0.49;
    Sprt& sprt = draft.match.sprt.emplace();
    for (const FlagValue& value : flag.pairs()) {
        if (value.key == "elo0" || value.key == "elo1") {
            (value.key == "elo0" ? sprt.elo0 : sprt.elo1) = value.real(-Sprt::kLargestElo, Sprt::kLargestElo);
        } else if (value.key == "alpha" || value.key == "beta") {
            (value.key == "alpha" ? sprt.alpha : sprt.beta) = value.real(kSmallestRisk, kLargestRisk);
        } else if (value.key == "model") {
            sprt.model = static_cast<Sprt::Model>(value.choice({"normalized", "logistic"}));
        } else {
            value.refuse_key({"elo0", "elo1", "alpha", "beta", "model"});
        }
    }
    if (sprt.elo0 >= sprt.elo1) {
        throw UsageError("-sprt needs elo0= below elo1=");
    }
}

// The other programs take the file bare, then "min" or a level of detail.
GivenFlag with_pgn_keys(GivenFlag flag) {
    for (size_t index = 0; index < flag.words.size(); ++index) {
        std::string& word = flag.words[index];
        if (index == 0 && word.find('=') == std::string::npos) {
            word.insert(0, "file=");
        } else if (word == "min" || word == "0" || word == "1") {
            word = "min=true";
        } else if (word == "fi") {  // Finished games only, as always.
            word = "append=true";
        } else if (word == "2" || word == "3") {
            word = "min=false";
        }
    }
    return flag;
}

void read_pgn_flag(Draft& draft, const GivenFlag& flag) {
    PgnSettings& pgn = draft.match.pgn;
    for (const FlagValue& value : with_pgn_keys(flag).pairs()) {
        if (value.key == "file") {
            pgn.file = value.text == "/dev/stdout" ? "-" : value.text;
        } else if (value.key == "min") {
            pgn.has_comments = !value.boolean();
        } else if (value.key == "nodes") {
            pgn.has_nodes = value.boolean();
        } else if (value.key == "notation" || value.key == "append") {
            value.choice({value.key == "append" ? "true" : "san"});
        } else {
            value.refuse_key({"file", "min", "nodes", "notation", "append"});
        }
    }
    if (pgn.file.empty()) {
        throw UsageError("{} needs file=FILE, or file=- for standard output", flag.name);
    }
    if (pgn.file.ends_with(".zst") || pgn.file.ends_with(".gz")) {
        throw UsageError("{} writes plain text; pipe file=- into a compressor to get {}", flag.name,
                         pgn.file);
    }
}

// fastchess's choices of output. The report always has the pairs' counts and both programs' lines.
void check_report_flag(const GivenFlag& flag) {
    const bool is_output = flag.name == "-output";
    for (const FlagValue& value : flag.pairs()) {
        if (is_output && value.key == "format") {
            value.choice({"cutechess", "fastchess"});
        } else if (!is_output && value.key == "penta") {
            value.choice({"true"});
        } else {
            value.refuse_key({is_output ? "format" : "penta"});
        }
    }
}

void refuse_if_unsupported(const GivenFlag& flag) {
    static const std::map<std::string, std::string_view> advice = {
        {"-config", "the same command with the same -pgnout file continues a match"},
        {"-epdout", "the PGN of -pgnout has every position"},
        {"-log", "-debug logs the engines' lines to stderr"},
        {"-sample", "chunk-convert makes training data from the PGN"},
        {"-tb", "adjudicate by -draw and -resign"},
        {"-use-affinity", "taskset can choose the cores"},
        {"-wait", "each game starts once its engines are ready"},
    };
    if (const auto found = advice.find(flag.name); found != advice.end()) {
        throw UsageError("{} is not supported; {}", flag.name, found->second);
    }
}

// Returns whether the flag is one that takes key=value pairs.
bool read_keyed_flag(Draft& draft, const GivenFlag& flag) {
    if (flag.name == "-engine") {
        draft.engines.push_back(flag.pairs());
    } else if (flag.name == "-each") {
        std::ranges::copy(flag.pairs(), std::back_inserter(draft.each));
    } else if (flag.name == "-openings") {
        read_openings_flag(draft, flag);
    } else if (flag.name == "-draw" || flag.name == "-resign") {
        read_rule_flag(draft, flag);
    } else if (flag.name == "-sprt") {
        read_sprt_flag(draft, flag);
    } else if (flag.name == "-pgnout" || flag.name == "-pgn") {
        read_pgn_flag(draft, flag);
    } else if (flag.name == "-output" || flag.name == "-report") {
        check_report_flag(flag);
    } else {
        return false;
    }
    return true;
}

void set_max_time(Draft& draft, const FlagValue& value) {
    draft.match.max_seconds = parse_duration(value.text);
    if (!draft.match.max_seconds) {
        value.refuse("a time such as 90s or 8h");
    }
}

void set_seed(Draft& draft, const FlagValue& value) {
    draft.match.seed = value.count(0, UINT64_MAX);
}

void read_flag(Draft& draft, const GivenFlag& flag) {
    using Value = const FlagValue&;
    static const std::map<std::string, void (*)(Draft&, Value)> valued_flags = {
        {"-rounds", [](Draft& d, Value v) { d.match.schedule.rounds = v.count(1, kMostRounds); }},
        {"-games",
         [](Draft& d, Value v) { d.match.schedule.games_per_round = v.count(1, kMostGamesPerRound); }},
        {"-repeat", [](Draft& d, Value v) { d.insists_on_pairs = v.choice({"2"}) == 0; }},
        {"-tournament",
         [](Draft& d, Value v) { d.is_gauntlet = v.choice({"gauntlet", "roundrobin", "round-robin"}) == 0; }},
        {"-seeds", [](Draft& d, Value v) { d.seeds = v.count(1, kMostRounds); }},
        {"-variant",
         [](Draft& d, Value v) {
             d.match.openings.is_chess960 = v.choice({"standard", "fischerandom", "chess960"}) > 0;
         }},
        {"-maxmoves", [](Draft& d, Value v) { d.match.adjudication.most_moves = v.count(0, kMostMoves); }},
        {"-concurrency", [](Draft& d, Value v) { d.match.concurrency = v.count(1, kMostConcurrency); }},
        {"-ratinginterval", [](Draft& d, Value v) { d.games_between_reports = v.count(0, kMostRounds); }},
        {"-scoreinterval", [](Draft&, Value v) { v.count(0, kMostRounds); }},
        {"-autosaveinterval", [](Draft&, Value v) { v.count(0, kMostRounds); }},
        {"-event", [](Draft& d, Value v) { d.match.pgn.event = v.text; }},
        {"-site", [](Draft& d, Value v) { d.match.pgn.site = v.text; }},
        {"-srand", set_seed},
        {"-seed", set_seed},
        {"-max-time", set_max_time},
    };
    static const std::map<std::string, void (*)(Draft&)> switches = {
        {"-repeat", [](Draft& d) { d.insists_on_pairs = true; }},
        {"-gauntlet", [](Draft& d) { d.is_gauntlet = true; }},
        {"-noswap", [](Draft& d) { d.match.schedule.swaps_colors = false; }},
        {"-reverse", [](Draft& d) { d.match.schedule.first_plays_black = true; }},
        {"-recover", [](Draft&) {}},
        {"-debug", [](Draft& d) { d.match.traces_engines = true; }},
        {"-json", [](Draft& d) { d.wants_json = true; }},
        {"-tsv", [](Draft& d) { d.wants_tsv = true; }},
        {"-signatures", [](Draft& d) { d.wants_signatures = true; }},
        {"-quiet", [](Draft& d) { d.is_quiet = true; }},
        {"-help", [](Draft& d) { d.wants_help = true; }},
        {"-h", [](Draft& d) { d.wants_help = true; }},
        {"-version", [](Draft& d) { d.wants_version = true; }},
    };
    const bool is_switch = switches.contains(flag.name);
    if (valued_flags.contains(flag.name) && !(is_switch && flag.words.empty())) {
        valued_flags.at(flag.name)(draft, flag.only_value());
    } else if (is_switch) {
        flag.expect_no_value();
        switches.at(flag.name)(draft);
    } else if (!read_keyed_flag(draft, flag)) {
        refuse_if_unsupported(flag);
        std::vector<std::string> known = {"-engine", "-each", "-openings", "-draw",
                                          "-resign", "-sprt", "-pgnout"};
        const auto name_of = [](const auto& entry) { return entry.first; };
        std::ranges::transform(valued_flags, std::back_inserter(known), name_of);
        std::ranges::transform(switches, std::back_inserter(known), name_of);
        throw UsageError("unknown flag {}{}", quote(flag.name), suggest_nearest(flag.name, known));
    }
}

void settle_engines(Draft& draft, size_t fewest_engines) {
    if (draft.engines.size() < (draft.wants_signatures ? 1U : fewest_engines)) {
        throw UsageError("a match needs -engine at least twice; see --help");
    }
    std::set<std::string> names;
    for (const std::vector<FlagValue>& keys : draft.engines) {
        const EngineSettings& engine = draft.match.engines.emplace_back(read_engine_keys(draft.each, keys));
        if (!engine.name.empty() && !names.insert(engine.name).second) {
            throw UsageError("two engines are named {}", quote(engine.name));
        }
        // The engine will write castling that way, so it must be told the moves that way.
        for (const auto& [name, value] : engine.options) {
            draft.match.openings.is_chess960 |= to_lower(name) == "uci_chess960" && value == "true";
        }
    }
}

void settle_schedule(Draft& draft) {
    MatchSettings& match = draft.match;
    ScheduleSettings& schedule = match.schedule;
    if (match.sprt && match.engines.size() != 2) {
        throw UsageError("-sprt compares exactly two engines, not {}", match.engines.size());
    }
    if (draft.seeds > 1 && (draft.seeds >= match.engines.size() || !draft.is_gauntlet)) {
        throw UsageError("-seeds needs -tournament gauntlet and at least one engine more than that");
    }
    if (draft.insists_on_pairs && (schedule.games_per_round % 2 == 1 || !schedule.swaps_colors)) {
        throw UsageError(
            "-repeat plays each opening with both colours, so it needs an even -games and no -noswap");
    }
    schedule.gauntlet_seeds = draft.is_gauntlet ? draft.seeds : 0;
    if (!schedule.rounds && !match.sprt && !match.max_seconds) {
        schedule.rounds = 1;
    }
}

// Games on standard output are training data, and a second run should bring new ones.
void settle_openings(Draft& draft) {
    OpeningSettings& openings = draft.match.openings;
    const bool is_generator = draft.match.pgn.file == "-";
    openings.is_shuffled = draft.is_shuffled.value_or(is_generator);
    openings.random_plies =
        draft.random_plies.value_or(is_generator && openings.file.empty() ? kGeneratorRandomPlies : 0);
    if (draft.wants_json && draft.wants_tsv) {
        throw UsageError("--json and --tsv both need standard output");
    }
    if (is_generator && (draft.wants_json || draft.wants_tsv)) {
        throw UsageError("--{} and -pgnout file=- both need standard output",
                         draft.wants_json ? "json" : "tsv");
    }
}

}  // namespace

MatchRequest read_match_flags(std::span<const std::string> arguments) {
    return read_match_flags(group_by_flag({arguments.begin(), arguments.end()}), 2);
}

MatchRequest read_match_flags(const std::vector<GivenFlag>& flags, size_t fewest_engines) {
    Draft draft;
    for (const GivenFlag& flag : flags) {
        read_flag(draft, flag);
    }
    if (!draft.wants_help && !draft.wants_version) {
        settle_engines(draft, fewest_engines);
        if (!draft.wants_signatures) {
            settle_schedule(draft);
            settle_openings(draft);
        }
    }
    return static_cast<const MatchRequest&>(draft);
}

}  // namespace plyline::match
