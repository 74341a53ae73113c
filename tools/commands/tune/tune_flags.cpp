#include "commands/tune/tune_flags.h"

#include <algorithm>
#include <map>

#include "core/error.h"
#include "core/text.h"

namespace plyline::tune {
namespace {

using match::GivenFlag;

void refuse_if_senseless(const GivenFlag& flag) {
    constexpr std::string_view kOneEngine = "one engine plays itself";
    constexpr std::string_view kPairs = "each opening is played as a pair, with both colours";
    static const std::map<std::string, std::string_view> reasons = {
        {"-rounds", "it plays --iterations times --pairs-per pairs of games"},
        {"-sprt", "test the result with match-run"},
        {"-tournament", kOneEngine},
        {"-gauntlet", kOneEngine},
        {"-seeds", kOneEngine},
        {"-quick", kOneEngine},
        {"-noswap", kPairs},
        {"-reverse", kPairs},
        {"-config", "the same command continues a tune"},
        {"-tsv", "--json prints the result for programs"},
        {"-epdout", "-pgnout keeps the games"},
        {"-strict", "a forfeit only loses its game"},
        {"-compliance", "match-run checks that"},
        {"-engines", "match-run lists them"},
        {"-signatures", "match-run prints them"},
    };
    if (const auto found = reasons.find(flag.name); found != reasons.end()) {
        throw UsageError("{} is not for a tune; {}", flag.name, found->second);
    }
    if ((flag.name == "-games" || flag.name == "-repeat") && !flag.words.empty() &&
        flag.only_value().text != "2") {
        throw UsageError("{} must be 2 in a tune; {}", flag.name, kPairs);
    }
}

// Returns whether the flag is one of match-tune's own.
bool read_own_flag(TuneRequest& request, const GivenFlag& flag) {
    using Value = const match::FlagValue&;
    static const std::map<std::string, void (*)(TuneRequest&, Value)> readers = {
        {"-parameters", [](TuneRequest& r, Value v) { r.parameter_file = v.text; }},
        {"-run", [](TuneRequest& r, Value v) { r.options.folder = v.text; }},
        {"-iterations",
         [](TuneRequest& r, Value v) { r.options.iterations = v.count(1, Schedule::kMostIterations); }},
        {"-pairs-per",
         [](TuneRequest& r, Value v) { r.options.pairs_per = v.count(1, Schedule::kMostPairsPer); }},
        {"-alpha", [](TuneRequest& r, Value v) { r.options.alpha = v.real(0, 1); }},
        {"-gamma", [](TuneRequest& r, Value v) { r.options.gamma = v.real(0, 1); }},
        {"-a-ratio", [](TuneRequest& r, Value v) { r.options.a_ratio = v.real(0, 1); }},
    };
    const std::string name = to_lower(flag.name);
    if (const auto found = readers.find(name); found != readers.end()) {
        found->second(request, GivenFlag{"-" + name, flag.words}.only_value());
        return true;
    }
    // No flag of match-run has this much in common with one of ours, and its reader would not suggest ours.
    constexpr size_t kTellingLetters = 5;
    for (const auto& [own, reader] : readers) {
        if (name.starts_with(own.substr(0, kTellingLetters))) {
            throw UsageError("unknown flag {}; did you mean -{}?", quote(flag.name), own);
        }
    }
    return false;
}

}  // namespace

TuneRequest read_tune_flags(std::span<const std::string> arguments) {
    TuneRequest request;
    std::vector<GivenFlag> others = {{"-event", {"match-tune"}}};
    for (const GivenFlag& flag : match::group_by_flag({arguments.begin(), arguments.end()})) {
        refuse_if_senseless(flag);
        if (!read_own_flag(request, flag)) {
            others.push_back(flag);
        }
    }
    const auto times_given = [&others](std::string_view name) {
        return std::ranges::count(others, name, &GivenFlag::name);
    };
    // From one position, a tune would fit a handful of games.
    if (times_given("-openings") == 0) {
        others.push_back({"-openings", {"random=8"}});
    }
    if (times_given("-engine") != 1 &&
        times_given("-help") + times_given("-h") + times_given("-v") + times_given("-version") == 0) {
        throw UsageError("a tune needs -engine exactly once; see --help");
    }
    request.games = match::read_match_flags(others, match::Manner::own, 1);
    if (request.games.wants_help || request.games.wants_version) {
        return request;
    }
    match::MatchSettings& games = request.games.match;
    if (request.parameter_file.empty()) {
        throw UsageError("a tune needs --parameters FILE; see --help");
    }
    if (games.pgn.file == "-") {
        throw UsageError("the result and -pgnout file=- both need standard output");
    }
    if (times_given("-concurrency") == 0) {
        games.concurrency = 0;
    }
    // No script reads a tune as it would read fastchess.
    games.layout = match::Layout::own;
    request.options.seed = games.seed;
    request.options.max_seconds = games.max_seconds;
    return request;
}

}  // namespace plyline::tune
