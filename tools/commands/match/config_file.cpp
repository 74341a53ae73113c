#include "commands/match/config_file.h"

#include <algorithm>

#include "commands/match/fastchess_config.h"
#include "commands/match/json_file.h"
#include "core/file_system.h"
#include "core/json_output.h"
#include "core/output_file.h"

namespace plyline::match {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GivenFlag, name, words)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MatchIdentity, fingerprint, seed, version)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, half_points, key, is_breakdown)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PairingScore, games, pairs, rated_games, rated_pairs, breakdowns,
                                   split_pairs, games_as_white)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Standing, scores, faults, half_played_pairs, first_unplayed, later_games,
                                   repeated_games)

namespace {

constexpr uint64_t kConfigVersion = 1;
constexpr std::string_view kConfigKind = "a config file of match-run or fastchess";
constexpr std::array<std::string_view, 3> kMannerNames = {"match-run", "fastchess", "cutechess-cli"};

Config own_config(const nlohmann::json& json, const std::string& path) {
    if (const uint64_t version = json_count(json.at("format_version")); version != kConfigVersion) {
        throw Error("{}: it has version {}, and this match-run reads version {}", path, version,
                    kConfigVersion);
    }
    const auto* const manner = std::ranges::find(kMannerNames, json.at("called_as").get<std::string>());
    const nlohmann::json& match = json.at("match");
    const SavedMatch saved{match.at("standing").get<Standing>(), match.at("identity").get<MatchIdentity>(),
                           json_count(match.at("settings_fingerprint"))};
    const auto is_game = [](const auto& entry) { return entry.second.half_points <= 2; };
    if (manner == kMannerNames.end() || !std::ranges::all_of(saved.standing.half_played_pairs, is_game)) {
        throw Error("{}: it is damaged", path);
    }
    return {static_cast<Manner>(manner - kMannerNames.begin()),
            json.at("flags").get<std::vector<GivenFlag>>(), saved};
}

}  // namespace

Config read_config(const std::string& path) {
    return read_json_file(path, kConfigKind, [&](const nlohmann::json& json) {
        return json.contains("format_version")
                   ? own_config(json, path)
                   : Config{Manner::fastchess, fastchess_flags(json), fastchess_match(json)};
    });
}

bool holds_config(const std::string& path) {
    if (!is_file(path)) {
        return false;
    }
    try {
        return read_json_file(path, kConfigKind, [](const nlohmann::json& json) {
            return json.contains("stats") && (json.contains("engines") || json.contains("called_as"));
        });
    } catch (const Error&) {
        return false;
    }
}

void write_config(const std::string& path, const Config& config, const Scoreboard& board) {
    const SavedMatch& saved = *config.match;
    const nlohmann::json json = {{"format_version", kConfigVersion},
                                 {"called_as", kMannerNames[static_cast<size_t>(config.manner)]},
                                 {"flags", config.flags},
                                 {"stats", fastchess_stats(board)},
                                 {"match",
                                  {{"standing", saved.standing},
                                   {"identity", *saved.identity},
                                   {"settings_fingerprint", saved.settings_fingerprint}}}};
    write_whole_file(path, json_text(json, 2) + '\n');
}

}  // namespace plyline::match
