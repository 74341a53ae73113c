#include "match/match_identity.h"

#include <algorithm>

#include <fmt/format.h>

#include "core/checksum.h"
#include "core/collect.h"
#include "core/text.h"

namespace plyline::match {
namespace {

// Nothing for those that are not used.
std::string describe_rare_settings(const MatchSettings& settings) {
    const ScheduleSettings& schedule = settings.schedule;
    const AdjudicationRules& rules = settings.adjudication;
    const TablebaseSettings& tables = settings.tablebases;
    std::string text = settings.openings.is_dfrc ? "dfrc\n" : "";
    const uint64_t usual_games = schedule.games_per_round % 2 == 0 ? 2 : 1;
    if (schedule.games_per_opening.value_or(usual_games) != usual_games ||
        schedule.policy != OpeningPolicy::shared || schedule.is_pyramid) {
        text += fmt::format("order {} {} {}\n", schedule.games_per_opening.value_or(0),
                            static_cast<int>(schedule.policy), schedule.is_pyramid);
    }
    if (rules.last_move > 0 || rules.follows_cutechess) {
        text += fmt::format("ends {} {}\n", rules.last_move, rules.follows_cutechess);
    }
    if (!tables.folders.empty()) {
        text += fmt::format("tables {} {} {} {}\n", tables.most_pieces, tables.ignores_fifty_moves,
                            tables.judges_wins, tables.judges_draws);
    }
    for (const EngineSettings& engine : settings.engines) {
        if (!engine.polyglot_book.empty()) {
            text += fmt::format("book {} {} {}\n", engine.name, checksum_of_file(engine.polyglot_book),
                                engine.polyglot_plies);
        }
    }
    return text;
}

std::string describe_games(const MatchSettings& settings, const Book& book) {
    const OpeningSettings& openings = settings.openings;
    const ScheduleSettings& schedule = settings.schedule;
    const AdjudicationRules& rules = settings.adjudication;
    std::string text = fmt::format("openings {} {} {} {} {}\n", book.fingerprint(), openings.is_shuffled,
                                   openings.first, openings.random_plies, openings.is_chess960);
    text += fmt::format("schedule {} {} {} {}\n", schedule.games_per_round, schedule.gauntlet_seeds,
                        schedule.swaps_colors, schedule.first_plays_black);
    for (const ScoreRule& rule : {rules.draw, rules.resign}) {
        text += fmt::format("rule {} {} {}\n", rule.first_move, rule.moves, rule.centipawns);
    }
    return text + fmt::format("rules {} {}\n", rules.is_two_sided, rules.most_moves) +
           describe_rare_settings(settings);
}

// Stored fingerprints rest on this very text.
std::string describe_unsigned_engine(const Player& player) {
    constexpr std::array kNetSuffixes = {".nnue", ".bin", ".safetensors", ".pb", ".pb.gz", ".onnx"};
    const EngineSettings& engine = player.settings;
    const SearchLimits& limits = engine.limits;
    std::string text =
        fmt::format("engine {} {} {} {} {} {} {}\n", engine.name, checksum_of_file(player.program.path),
                    engine.folder, time_control_tag(limits), limits.nodes.value_or(0),
                    limits.depth.value_or(0), engine.restarts_every_game);
    const auto add = [&](std::string_view option, const std::string& value) {
        const bool is_net = to_lower(option).starts_with("evalfile") || to_lower(option) == "weightsfile" ||
                            std::ranges::any_of(kNetSuffixes, [&value](const char* suffix) {
                                return value.ends_with(suffix);
                            });
        const uint64_t net = is_net ? checksum_of_file(path_for(engine, value)) : 0;
        text += fmt::format("{}={} {}\n", option, net == 0 ? value : "", net);
    };
    for (const std::string& argument : player.program.arguments) {
        add("", argument);
    }
    for (const auto& [name, value] : engine.options) {
        add(name, value);
    }
    return text;
}

}  // namespace

uint64_t match_fingerprint(const MatchSettings& settings, const Book& book,
                           const std::deque<Player>& players) {
    std::string text;
    for (const Player& player : players) {
        text += fmt::format("player {} {} {}\n", player.name, player.signature,
                            player.settings.restarts_every_game);
    }
    return checksum(text + describe_games(settings, book));
}

uint64_t unsigned_match_fingerprint(const MatchSettings& settings, const Book& book,
                                    const std::deque<Player>& players) {
    return checksum(sum_of(players, describe_unsigned_engine) + describe_games(settings, book));
}

}  // namespace plyline::match
