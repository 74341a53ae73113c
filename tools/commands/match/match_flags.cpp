#include "commands/match/match_flags.h"

#include <algorithm>
#include <filesystem>
#include <map>

#include <fmt/ranges.h>

#include "commands/match/match_draft.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/file_system.h"
#include "core/numbers.h"
#include "core/text.h"
#include "core/thread_pool.h"
#include "match/affinity.h"

namespace plyline::match {
namespace {

constexpr uint64_t kMostGamesPerRound = 10'000'000;
constexpr uint64_t kMostConcurrency = 1024;
constexpr const char* kUsualConfigFile = "config.json";

void set_max_time(Draft& draft, const FlagValue& value) {
    draft.match.max_seconds = parse_duration(value.text);
    if (!draft.match.max_seconds) {
        value.refuse("a time such as 90s or 8h");
    }
}

void set_seed(Draft& draft, const FlagValue& value) {
    draft.match.seed = value.count(0, UINT64_MAX);
}

// 0 is all the cores, and -N all but N.
void set_concurrency(Draft& draft, const FlagValue& value) {
    const std::optional<int64_t> spare = parse_integer(value.text);
    draft.match.concurrency =
        spare && *spare <= 0
            ? static_cast<size_t>(std::max<int64_t>(1, static_cast<int64_t>(available_cores()) + *spare))
            : value.count(1, kMostConcurrency);
}

void set_repeats(Draft& draft, const FlagValue& value) {
    ScheduleSettings& schedule = draft.match.schedule;
    schedule.games_per_opening = value.count(1, kMostGamesPerRound);
    if (draft.config.manner == Manner::fastchess) {
        schedule.games_per_round = *schedule.games_per_opening;
    }
}

void set_tournament(Draft& draft, const FlagValue& value) {
    const size_t kind = value.choice({"gauntlet", "pyramid", "roundrobin", "round-robin"});
    draft.is_gauntlet = kind == 0;
    draft.match.schedule.is_pyramid = kind == 1;
}

void set_variant(Draft& draft, const FlagValue& value) {
    const size_t variant = value.choice({"standard", "dfrc", "fischerandom", "chess960"});
    draft.match.openings.is_chess960 = variant > 0;
    draft.match.openings.is_dfrc = variant == 1;
}

void set_tablebase_folders(Draft& draft, const FlagValue& value) {
    if (value.text.empty()) {
        value.refuse("a list of folders");
    }
    draft.match.tablebases.folders = value.text;
    std::ranges::replace(draft.match.tablebases.folders, ';', ':');
}

void set_tablebase_results(Draft& draft, const FlagValue& value) {
    const size_t results = value.choice({"both", "win_loss", "draw"});
    draft.match.tablebases.judges_wins = results != 2;
    draft.match.tablebases.judges_draws = results != 1;
}

void set_cpus(Draft& draft, const FlagValue& value) {
    draft.match.cpus = parse_cpu_list(value.text);
    if (!draft.match.cpus) {
        value.refuse("a list of processors such as 3,5,7-11");
    }
}

void set_save_interval(Draft& draft, const FlagValue& value) {
    draft.games_between_saves = value.count(0, INT32_MAX);
    if (draft.games_between_saves > 0 && draft.config_file.empty()) {
        draft.config_file = kUsualConfigFile;
    }
}

double seconds_of(const FlagValue& milliseconds, uint64_t least) {
    return static_cast<double>(milliseconds.count(least, INT32_MAX)) / 1000;
}

const auto& valued_flags() {
    using Value = const FlagValue&;
    static const std::map<std::string, void (*)(Draft&, Value)> flags = {
        {"-rounds", [](Draft& d, Value v) { d.match.schedule.rounds = v.count(1, kMostRounds); }},
        {"-games",
         [](Draft& d, Value v) { d.match.schedule.games_per_round = v.count(1, kMostGamesPerRound); }},
        {"-repeat", set_repeats},
        {"-tournament", set_tournament},
        {"-seeds", [](Draft& d, Value v) { d.seeds = std::max<uint64_t>(1, v.count(0, kMostRounds)); }},
        {"-variant", set_variant},
        {"-maxmoves", [](Draft& d, Value v) { d.match.adjudication.most_moves = v.count(0, kMostMoves); }},
        {"-tb", set_tablebase_folders},
        {"-tbpieces",
         [](Draft& d, Value v) { d.match.tablebases.most_pieces = static_cast<int>(v.count(0, 32)); }},
        {"-tbadjudicate", set_tablebase_results},
        {"-concurrency", set_concurrency},
        {"-use-affinity", set_cpus},
        {"-wait", [](Draft& d, Value v) { d.match.seconds_between_games = seconds_of(v, 0); }},
        {"-startup-ms",
         [](Draft& d, Value v) { d.engine_defaults.limits.startup_timeout = seconds_of(v, 1); }},
        {"-ucinewgame-ms",
         [](Draft& d, Value v) { d.engine_defaults.limits.new_game_timeout = seconds_of(v, 1); }},
        {"-ping-ms", [](Draft& d, Value v) { d.engine_defaults.limits.ping_timeout = seconds_of(v, 1); }},
        {"-ratinginterval", [](Draft& d, Value v) { d.report_interval = v.count(0, INT32_MAX); }},
        {"-scoreinterval", [](Draft& d, Value v) { d.games_between_scores = v.count(0, INT32_MAX); }},
        {"-outcomeinterval", [](Draft& d, Value v) { d.games_between_outcomes = v.count(0, INT32_MAX); }},
        {"-autosaveinterval", set_save_interval},
        {"-resultformat",
         [](Draft&, Value v) {
             if (v.text == "help") {
                 v.refuse("supported: the table always has its default columns");
             }
         }},
        {"-bookmode", [](Draft&, Value v) { v.choice({"ram", "disk"}); }},
        {"-debug",
         [](Draft& d, Value v) {
             d.match.log.shows_engine_lines = d.engine_defaults.is_in_debug_mode = v.choice({"all"}) == 0;
         }},
        {"-srand", set_seed},
        {"-seed", set_seed},
        {"-max-time", set_max_time},
    };
    return flags;
}

const auto& switches() {
    static const std::map<std::string, void (*)(Draft&)> flags = {
        {"-repeat", [](Draft& d) { set_repeats(d, {"-repeat", "", "2"}); }},
        {"-gauntlet", [](Draft& d) { d.is_gauntlet = true; }},
        {"-noswap", [](Draft& d) { d.match.schedule.swaps_colors = false; }},
        {"-reverse", [](Draft& d) { d.match.schedule.first_plays_black = true; }},
        {"-recover", [](Draft& d) { d.match.recovers = true; }},
        {"-randomseed", [](Draft& d) { d.match.seed.reset(); }},
        {"-force-concurrency", [](Draft&) {}},
        {"-use-affinity", [](Draft& d) { d.match.cpus.emplace(); }},
        {"-tbignore50", [](Draft& d) { d.match.tablebases.ignores_fifty_moves = true; }},
        {"-check-mate-pvs", [](Draft& d) { d.match.checks_mate_pvs = true; }},
        {"-show-latency", [](Draft& d) { d.match.log.shows_latency = true; }},
        {"-strict", [](Draft& d) { d.match.log.is_strict = true; }},
        {"-testEnv",
         [](Draft& d) {
             d.match.log.has_one_line_warnings = d.engine_defaults.skips_unknown_options = true;
             d.match.layout = d.match.layout == Layout::own ? Layout::fastchess : d.match.layout;
         }},
        {"-debug", [](Draft& d) { d.match.log.shows_engine_lines = true; }},
        {"-json", [](Draft& d) { d.wants_json = true; }},
        {"-tsv", [](Draft& d) { d.wants_tsv = true; }},
        {"-engines", [](Draft& d) { d.wants_engine_list = true; }},
        {"-signatures", [](Draft& d) { d.wants_signatures = true; }},
        {"-quiet", [](Draft& d) { d.is_quiet = true; }},
        {"-help", [](Draft& d) { d.wants_help = true; }},
        {"-h", [](Draft& d) { d.wants_help = true; }},
        {"-version", [](Draft& d) { d.wants_version = true; }},
        {"-v", [](Draft& d) { d.wants_version = true; }},
    };
    return flags;
}

[[noreturn]] void refuse_flag(const GivenFlag& flag) {
    if (flag.name == "-sample") {
        throw UsageError("-sample is not supported; chunk-convert makes training data from the PGN");
    }
    std::vector<std::string> known = {"-config", "-event", "-site"};
    for (const auto& names : {keyed_flag_names(), keys_of(valued_flags()), keys_of(switches())}) {
        known.insert(known.end(), names.begin(), names.end());
    }
    throw UsageError("unknown flag {}{}", quote(flag.name), suggest_nearest(flag.name, known));
}

void read_flag(Draft& draft, const GivenFlag& flag) {
    const bool is_switch = switches().contains(flag.name);
    if (valued_flags().contains(flag.name) && !(is_switch && flag.words.empty())) {
        valued_flags().at(flag.name)(draft, flag.only_value());
    } else if (is_switch) {
        flag.expect_no_value();
        switches().at(flag.name)(draft);
    } else if (flag.name == "-event" || flag.name == "-site") {
        (flag.name == "-event" ? draft.match.pgn.event : draft.match.pgn.site) =
            fmt::to_string(fmt::join(flag.words, " "));
    } else if (!read_keyed_flag(draft, flag)) {
        refuse_flag(flag);
    }
}

struct ConfigKeys {
    std::string file;
    std::string new_file;
    bool discards = false;
    bool keeps_counts = true;
};

ConfigKeys read_config_keys(const GivenFlag& flag) {
    ConfigKeys keys;
    for (const FlagValue& value : flag.pairs()) {
        if (value.key == "file") {
            keys.file = value.text;
        } else if (value.key == "outname") {
            keys.new_file = value.text;
        } else if (value.key == "discard") {
            keys.discards = value.boolean();
        } else if (value.key == "stats") {
            keys.keeps_counts = value.boolean();
        } else {
            value.refuse_key({"file", "outname", "discard", "stats"});
        }
    }
    return keys;
}

// As in fastchess, a file's flags take the place of all before it but -each. Returns the file to save to.
std::string apply_config_flag(Config& config, const GivenFlag& flag) {
    const ConfigKeys keys = read_config_keys(flag);
    if (!keys.file.empty() && !keys.discards) {
        Config loaded = read_config(keys.file);
        std::ranges::copy_if(config.flags, std::back_inserter(loaded.flags),
                             [](const GivenFlag& given) { return given.name == "-each"; });
        config = std::move(loaded);
    } else if (flag.words.empty() && path_exists(kUsualConfigFile)) {
        const Config loaded = read_config(kUsualConfigFile);
        config = config.flags.empty() ? loaded : Config{config.manner, config.flags, loaded.match};
    }
    if (keys.file.empty() && config.manner == Manner::own && holds_config(keys.new_file)) {
        config.match = read_config(keys.new_file).match;
        if (config.match) {
            config.match->may_be_another = true;
        }
    }
    if (!keys.keeps_counts || keys.discards) {
        config.match.reset();
    }
    if (!keys.new_file.empty()) {
        return keys.new_file;
    }
    return keys.file.empty() ? kUsualConfigFile : keys.file;
}

}  // namespace

Manner manner_of(const std::string& program) {
    const std::string name = to_lower(std::filesystem::path(program).filename().string());
    if (name.starts_with("fastchess") || name.starts_with("fast-chess")) {
        return Manner::fastchess;
    }
    return name.starts_with("cutechess") ? Manner::cutechess : Manner::own;
}

MatchRequest read_match_flags(std::vector<GivenFlag> flags, Manner manner, size_t fewest_engines) {
    Config config{manner};
    std::string config_file;
    bool starts_again = false;
    for (GivenFlag& flag : flags) {
        if (flag.name == "-config") {
            config_file = apply_config_flag(config, flag);
            starts_again = !read_config_keys(flag).keeps_counts;
        } else {
            config.flags.push_back(std::move(flag));
        }
    }
    Draft draft = new_draft(config.manner);
    draft.is_config_file_named = !config_file.empty();
    draft.config_file = config_file.empty() && manner == Manner::fastchess ? kUsualConfigFile : config_file;
    draft.match.continues_pgn = draft.match.continues_pgn && !starts_again;
    for (GivenFlag& flag : config.flags) {
        read_flag(draft, flag);
        // A name that was made from the time must stay when the match is continued.
        if (const std::string file =
                "file=" + (flag.name == "-epdout" ? draft.match.epd_file : draft.match.pgn.file);
            (flag.name == "-epdout" || flag.name == "-pgnout") && std::ranges::count(flag.words, file) == 0) {
            flag.words.push_back(file);
        }
    }
    // These say how one run is to print.
    std::erase_if(config.flags, [](const GivenFlag& flag) {
        return flag.name == "-json" || flag.name == "-tsv" || flag.name == "-quiet";
    });
    draft.config = std::move(config);
    if (!draft.wants_help && !draft.wants_version && !draft.wants_engine_list) {
        settle(draft, fewest_engines);
    }
    return static_cast<const MatchRequest&>(draft);
}

MatchRequest read_match_flags(std::span<const std::string> arguments, Manner manner) {
    return read_match_flags(group_by_flag({arguments.begin(), arguments.end()}), manner);
}

}  // namespace plyline::match
