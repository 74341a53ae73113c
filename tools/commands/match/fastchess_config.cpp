#include "commands/match/fastchess_config.h"

#include "commands/match/json_file.h"
#include "core/collect.h"
#include "core/text.h"

namespace plyline::match {
namespace {

using nlohmann::json;

struct Field {
    const char* pointer;
    const char* flag;
    const char* key = nullptr;      // Null for a flag's only value, and for a switch.
    const char* choices = nullptr;  // The names of an enumeration's values.
};

constexpr auto kFields =
    std::to_array<Field>({{"/resign/move_count", "-resign", "movecount"},
                          {"/resign/score", "-resign", "score"},
                          {"/resign/twosided", "-resign", "twosided"},
                          {"/draw/move_number", "-draw", "movenumber"},
                          {"/draw/move_count", "-draw", "movecount"},
                          {"/draw/score", "-draw", "score"},
                          {"/maxmoves/move_count", "-maxmoves"},
                          {"/tb_adjudication/syzygy_dirs", "-tb"},
                          {"/tb_adjudication/max_pieces", "-tbpieces"},
                          {"/tb_adjudication/ignore_50_move_rule", "-tbignore50"},
                          {"/opening/file", "-openings", "file"},
                          {"/opening/format", "-openings", "format", "epd pgn"},
                          {"/opening/order", "-openings", "order", "random sequential"},
                          {"/opening/plies", "-openings", "plies"},
                          {"/opening/start", "-openings", "start"},
                          {"/pgn/file", "-pgnout", "file"},
                          {"/pgn/notation", "-pgnout", "notation", "san lan uci"},
                          {"/pgn/append_file", "-pgnout", "append"},
                          {"/pgn/track_nodes", "-pgnout", "nodes"},
                          {"/pgn/track_seldepth", "-pgnout", "seldepth"},
                          {"/pgn/track_nps", "-pgnout", "nps"},
                          {"/pgn/track_hashfull", "-pgnout", "hashfull"},
                          {"/pgn/track_tbhits", "-pgnout", "tbhits"},
                          {"/pgn/track_timeleft", "-pgnout", "timeleft"},
                          {"/pgn/track_latency", "-pgnout", "latency"},
                          {"/pgn/track_pv", "-pgnout", "pv"},
                          {"/pgn/min", "-pgnout", "min"},
                          {"/pgn/additional_lines_rgx", "-pgnout", "match_line"},
                          {"/pgn/event_name", "-event"},
                          {"/pgn/site", "-site"},
                          {"/pgn/crc", "-crc32", "pgn"},
                          {"/epd/file", "-epdout", "file"},
                          {"/epd/append_file", "-epdout", "append"},
                          {"/sprt/alpha", "-sprt", "alpha"},
                          {"/sprt/beta", "-sprt", "beta"},
                          {"/sprt/elo0", "-sprt", "elo0"},
                          {"/sprt/elo1", "-sprt", "elo1"},
                          {"/sprt/model", "-sprt", "model"},
                          {"/log/file", "-log", "file"},
                          {"/log/level", "-log", "level", "trace trace info warn err fatal"},
                          {"/log/append_file", "-log", "append"},
                          {"/log/compress", "-log", "compress"},
                          {"/log/engine_coms", "-log", "engine"},
                          {"/output", "-output", "format", "fastchess cutechess"},
                          {"/seed", "-srand"},
                          {"/variant", "-variant", nullptr, "standard fischerandom"},
                          {"/type", "-tournament", nullptr, "roundrobin gauntlet"},
                          {"/gauntlet_seeds", "-seeds"},
                          {"/ratinginterval", "-ratinginterval"},
                          {"/scoreinterval", "-scoreinterval"},
                          {"/wait", "-wait"},
                          {"/autosaveinterval", "-autosaveinterval"},
                          {"/games", "-games"},
                          {"/rounds", "-rounds"},
                          {"/concurrency", "-concurrency"},
                          {"/recover", "-recover"},
                          {"/noswap", "-noswap"},
                          {"/reverse", "-reverse"},
                          {"/report_penta", "-report", "penta"},
                          {"/affinity", "-use-affinity"},
                          {"/check_mate_pvs", "-check-mate-pvs"},
                          {"/show_latency", "-show-latency"}});

// Nothing if the field gives no flag.
std::optional<std::vector<std::string>> words_for(const json& config, const Field& field) {
    const json::json_pointer pointer(field.pointer);
    if (!config.contains(pointer)) {
        return std::nullopt;
    }
    const json& value = config.at(pointer);
    const json& section = config.at(pointer.parent_pointer());
    const bool is_switch = field.key == nullptr && value.is_boolean();
    if (!section.value("enabled", true) || section.value("file", "some").empty() ||
        (is_switch && !value.get<bool>())) {
        return std::nullopt;
    }
    std::vector<std::string> words;
    for (const json& item : is_switch ? json::array() : value) {
        const std::vector<std::string_view> choices = split_words(field.choices ? field.choices : "");
        if (choices.empty() || json_count(item) < choices.size()) {
            const std::string text =
                choices.empty() ? typed_text(item) : std::string(choices[json_count(item)]);
            words.push_back(field.key ? fmt::format("{}={}", field.key, text) : text);
        }
    }
    return words;
}

GivenFlag engine_flag(const json& engine) {
    GivenFlag flag{"-engine"};
    for (const char* key : {"name", "dir", "cmd", "args"}) {
        flag.words.push_back(fmt::format("{}={}", key, engine.at(key).get<std::string>()));
    }
    for (const json& option : engine.at("options")) {
        flag.words.push_back(fmt::format("option.{}={}", typed_text(option.at(0)), typed_text(option.at(1))));
    }
    const json& limit = engine.at("limit");
    const json& clock = limit.at("tc");
    const auto seconds = [&](const char* key) {
        return static_cast<double>(json_count(clock.at(key))) / 1000;
    };
    if (seconds("time") + seconds("increment") > 0) {
        flag.words.push_back(
            fmt::format("tc={}/{}+{}", json_count(clock.at("moves")), seconds("time"), seconds("increment")));
    }
    flag.words.insert(
        flag.words.end(),
        {fmt::format("st={}", seconds("fixed_time")), "timemargin=" + typed_text(clock.at("timemargin")),
         "nodes=" + typed_text(limit.at("nodes")), "plies=" + typed_text(limit.at("plies")),
         engine.value("restart", false) ? "restart=on" : "restart=off"});
    return flag;
}

}  // namespace

std::vector<GivenFlag> fastchess_flags(const json& config) {
    std::vector<GivenFlag> flags = map_to_vector(config.at("engines"), engine_flag);
    for (const Field& field : kFields) {
        if (const auto words = words_for(config, field)) {
            if (flags.empty() || flags.back().name != field.flag) {
                flags.push_back({field.flag});
            }
            flags.back().words.insert(flags.back().words.end(), words->begin(), words->end());
        }
    }
    return flags;
}

std::optional<SavedMatch> fastchess_match(const json& config) {
    const json& engines = config.at("engines");
    if (engines.size() != 2 || config.at("stats").empty()) {
        return std::nullopt;
    }
    const json& stats = config.at("stats").front();
    const auto count = [&](const char* key) { return json_count(stats.at(key)); };
    PairingScore score{.games = {count("losses"), count("draws"), count("wins")},
                       .pairs = {count("penta_LL"), count("penta_LD"), count("penta_WL") + count("penta_DD"),
                                 count("penta_WD"), count("penta_WW")},
                       .split_pairs = count("penta_WL")};
    score.rated_games = score.games;
    score.rated_pairs = score.pairs;
    return SavedMatch{{.scores = {score}, .faults = {{}, {}}, .first_unplayed = score.played()}};
}

json fastchess_stats(const Scoreboard& board) {
    json stats;
    for (size_t pairing = 0; pairing < board.schedule().pairings().size(); ++pairing) {
        const auto [first, second] = board.schedule().pairings()[pairing];
        const PairingScore& score = board.score(pairing);
        stats[fmt::format("{} vs {}", board.names()[first], board.names()[second])] = {
            {"wins", score.wins()},
            {"losses", score.losses()},
            {"draws", score.draws()},
            {"penta_WW", score.pairs[4]},
            {"penta_WD", score.pairs[3]},
            {"penta_WL", score.split_pairs},
            {"penta_DD", score.pairs[2] - score.split_pairs},
            {"penta_LD", score.pairs[1]},
            {"penta_LL", score.pairs[0]}};
    }
    return stats;
}

}  // namespace plyline::match
