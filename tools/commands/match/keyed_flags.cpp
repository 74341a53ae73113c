#include <algorithm>
#include <map>

#include "commands/match/engine_flags.h"
#include "commands/match/match_draft.h"
#include "core/collect.h"
#include "core/error.h"
#include "core/thread_pool.h"
#include "match/local_time.h"

namespace plyline::match {
namespace {

constexpr uint64_t kMostRandomPlies = 200;

void read_openings_flag(Draft& draft, const GivenFlag& flag) {
    constexpr std::array kFormats = {BookFormat::epd, BookFormat::pgn, BookFormat::polyglot,
                                     BookFormat::polyglot};
    constexpr std::array kPolicies = {OpeningPolicy::in_turn, OpeningPolicy::encounter, OpeningPolicy::round};
    OpeningSettings& openings = draft.match.openings;
    for (const FlagValue& value : flag.pairs()) {
        if (value.key == "file") {
            openings.file = value.text;
        } else if (value.key == "format") {
            openings.format = kFormats[value.choice({"epd", "pgn", "polyglot", "bin"})];
        } else if (value.key == "order") {
            draft.is_shuffled = value.choice({"random", "sequential"}) == 0;
        } else if (value.key == "plies") {
            openings.book_plies = value.text == "-1" ? UINT64_MAX : value.count(0, 2 * kMostMoves);
        } else if (value.key == "start") {
            openings.first = value.count(1, INT32_MAX) - 1;
        } else if (value.key == "policy") {
            const OpeningPolicy policy = kPolicies[value.choice({"default", "encounter", "round"})];
            // fastchess takes this key and ignores it.
            draft.match.schedule.policy =
                draft.config.manner == Manner::fastchess ? OpeningPolicy::in_turn : policy;
        } else if (value.key == "random") {
            draft.random_plies = value.count(0, kMostRandomPlies);
        } else if (value.key == "srand") {
            draft.match.seed = value.count(0, UINT64_MAX);
        } else {
            value.refuse_key({"file", "format", "order", "plies", "start", "policy", "random", "srand"});
        }
    }
    if (openings.file.empty() && !draft.random_plies && !flag.words.empty()) {
        throw UsageError("-openings needs file=BOOK, or random=N for N random plies");
    }
}

void read_rule_flag(Draft& draft, const GivenFlag& flag) {
    AdjudicationRules& rules = draft.match.adjudication;
    const bool is_resign = flag.name == "-resign";
    ScoreRule& rule = is_resign ? rules.resign : rules.draw;
    rule = {.moves = 1};
    if (flag.words.empty()) {
        throw UsageError("{} needs keys such as movecount= and score=", flag.name);
    }
    for (const FlagValue& value : flag.pairs()) {
        if (value.key == "movenumber" || value.key == "number") {
            rule.first_move = value.count(0, kMostMoves);
        } else if (value.key == "movecount" || value.key == "count") {
            rule.moves = value.count(0, kMostMoves);
        } else if (value.key == "score") {
            rule.centipawns = static_cast<int64_t>(value.count(0, 1'000'000));
        } else if (value.key == "twosided" && is_resign) {
            rules.is_two_sided = value.boolean();
        } else {
            value.refuse_key({"movenumber", "movecount", "score", is_resign ? "twosided" : "count"});
        }
    }
    if (!is_resign) {
        // No moves in a row need a level score, so every game that gets so far is drawn.
        rules.last_move = rule.moves == 0 ? rule.first_move : 0;
        rule.moves = rules.follows_cutechess && rule.first_move == 0 ? 0 : rule.moves;
    }
}

void read_sprt_flag(Draft& draft, const GivenFlag& flag) {
    constexpr double kSmallestRisk = 1e-9;
    Sprt& sprt = draft.match.sprt.emplace();
    sprt.model = draft.config.manner == Manner::cutechess ? Sprt::Model::cutechess : Sprt::Model::normalized;
    for (const FlagValue& value : flag.pairs()) {
        if (value.key == "elo0" || value.key == "elo1") {
            (value.key == "elo0" ? sprt.elo0 : sprt.elo1) = value.real(-Sprt::kLargestElo, Sprt::kLargestElo);
        } else if (value.key == "alpha" || value.key == "beta") {
            (value.key == "alpha" ? sprt.alpha : sprt.beta) = value.real(kSmallestRisk, 1);
        } else if (value.key == "model") {
            sprt.model =
                static_cast<Sprt::Model>(value.choice({Sprt::kModelNames.begin(), Sprt::kModelNames.end()}));
        } else {
            value.refuse_key({"elo0", "elo1", "alpha", "beta", "model"});
        }
    }
    if (sprt.elo0 >= sprt.elo1) {
        throw UsageError("-sprt needs elo0= below elo1=");
    }
    if (sprt.alpha + sprt.beta >= 1) {
        throw UsageError("-sprt needs alpha= and beta= that add up to less than 1");
    }
}

// The other programs take the file bare, then "min" or a level of detail.
std::vector<FlagValue> output_keys(GivenFlag flag) {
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
    std::vector<FlagValue> values = flag.pairs();
    for (const FlagValue& value : values) {
        if (value.key == "file" && value.text.empty()) {
            value.refuse("a file's name");
        }
        if (value.key == "file" && (value.text.ends_with(".zst") || value.text.ends_with(".gz"))) {
            throw UsageError("{} writes plain text; pipe it into a compressor to get {}", flag.name,
                             value.text);
        }
    }
    return values;
}

void read_pgn_flag(Draft& draft, const GivenFlag& flag) {
    // By MoveDetail.
    std::vector<std::string> known = {"timeleft", "latency",  "nodes",  "seldepth",
                                      "nps",      "hashfull", "tbhits", "pv"};
    PgnSettings& pgn = draft.match.pgn;
    pgn.file = local_time("fastchess_%Y%m%d_%H%M%S.pgn");
    for (const FlagValue& value : output_keys(flag)) {
        if (const auto found = std::ranges::find(known, value.key); found != known.end()) {
            const auto detail = static_cast<MoveDetail>(found - known.begin());
            pgn.details.insert(detail);
            if (!value.boolean()) {
                pgn.details.erase(detail);
            }
        } else if (value.key == "file") {
            pgn.file = value.text == "/dev/stdout" ? "-" : value.text;
        } else if (value.key == "min") {
            pgn.has_comments = !value.boolean();
        } else if (value.key == "notation") {
            pgn.notation = static_cast<Notation>(value.choice({"san", "lan", "uci"}));
        } else if (value.key == "append") {
            pgn.appends = value.boolean();
        } else if (value.key == "match_line") {
            pgn.line_patterns.push_back(value.text);
        } else {
            known.insert(known.begin(), {"file", "min", "notation", "append", "match_line"});
            value.refuse_key(known);
        }
    }
}

void read_epd_flag(Draft& draft, const GivenFlag& flag) {
    draft.match.epd_file = local_time("fastchess_%Y%m%d_%H%M%S.epd");
    for (const FlagValue& value : output_keys(flag)) {
        if (value.key == "file") {
            draft.match.epd_file = value.text == "-" ? "/dev/stdout" : value.text;
        } else if (value.key == "append") {
            draft.match.appends_epd = value.boolean();
        } else {
            value.refuse_key({"file", "append"});
        }
    }
}

void read_log_flag(Draft& draft, const GivenFlag& flag) {
    LogSettings& log = draft.match.log;
    for (const FlagValue& value : flag.pairs()) {
        if (value.key == "file") {
            log.file = value.text;
        } else if (value.key == "level") {
            log.level = static_cast<LogLevel>(value.choice({"trace", "info", "warn", "err", "fatal"}));
        } else if (value.key == "append") {
            log.appends = value.boolean();
        } else if (value.key == "compress") {
            log.is_compressed = value.boolean();
        } else if (value.key == "engine") {
            log.has_engine_lines = value.boolean();
        } else if (value.key == "realtime") {
            value.boolean();
        } else {
            value.refuse_key({"file", "level", "append", "compress", "engine", "realtime"});
        }
    }
}

FlagValue only_key(const GivenFlag& flag, const std::string& key) {
    const FlagValue value = GivenFlag{flag.name, {flag.only_value().text}}.pairs().front();
    if (value.key != key) {
        value.refuse_key({key});
    }
    return value;
}

void read_output_flag(Draft& draft, const GivenFlag& flag) {
    draft.match.layout = only_key(flag, "format").choice({"fastchess", "cutechess"}) == 0
                             ? Layout::fastchess
                             : Layout::fastchess_as_cutechess;
}

void read_quick_flag(Draft& draft, const GivenFlag& flag) {
    constexpr size_t kSpareCores = 2;
    const size_t first = draft.engines.size();
    for (const FlagValue& value : flag.pairs()) {
        if (value.key == "cmd") {
            draft.engines.push_back({{flag.name, "name", value.text}, value, {flag.name, "tc", "10+0.1"}});
        } else if (value.key == "book") {
            draft.match.openings.file = value.text;
        } else {
            value.refuse_key({"cmd", "book"});
        }
    }
    if (draft.engines.size() != first + 2 || draft.match.openings.file.empty()) {
        throw UsageError("-quick needs cmd= twice, and book=");
    }
    if (std::string& one = draft.engines[first].front().text, &other = draft.engines.back().front().text;
        one == other) {
        one += '1';
        other += '2';
    }
    draft.is_shuffled = true;
    draft.match.schedule.rounds = 25'000;
    draft.match.schedule.games_per_round = 2;
    draft.match.concurrency = std::max(available_cores(), kSpareCores + 1) - kSpareCores;
    draft.match.recovers = true;
    draft.match.adjudication.draw = {.first_move = 30, .moves = 8, .centipawns = 8};
    draft.match.layout = Layout::fastchess_as_cutechess;
}

const auto& keyed_flags() {
    using Flag = const GivenFlag&;
    static const std::map<std::string, void (*)(Draft&, Flag)> flags = {
        {"-engine", [](Draft& d, Flag f) { d.engines.push_back(engine_keys(f)); }},
        {"-each", [](Draft& d, Flag f) { std::ranges::copy(engine_keys(f), std::back_inserter(d.each)); }},
        {"-openings", read_openings_flag},
        {"-draw", read_rule_flag},
        {"-resign", read_rule_flag},
        {"-sprt", read_sprt_flag},
        {"-pgnout", read_pgn_flag},
        {"-pgn", read_pgn_flag},
        {"-epdout", read_epd_flag},
        {"-log", read_log_flag},
        {"-output", read_output_flag},
        {"-report", [](Draft& d, Flag f) { d.match.counts_pairs = only_key(f, "penta").boolean(); }},
        {"-crc32", [](Draft& d, Flag f) { d.match.pgn.has_crc = only_key(f, "pgn").boolean(); }},
        {"-quick", read_quick_flag},
    };
    return flags;
}

}  // namespace

bool read_keyed_flag(Draft& draft, const GivenFlag& flag) {
    const auto found = keyed_flags().find(flag.name);
    if (found != keyed_flags().end()) {
        found->second(draft, flag);
    }
    return found != keyed_flags().end();
}

std::vector<std::string> keyed_flag_names() {
    return keys_of(keyed_flags());
}

}  // namespace plyline::match
