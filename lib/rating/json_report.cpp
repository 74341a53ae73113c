#include "rating/json_report.h"

#include "rating/json_values.h"

namespace plyline::rating {
namespace {

constexpr int kReportVersion = 1;

Json describe_player(const Standings& standings, const Standing& row, const Standing* next) {
    const Ranking& ranking = standings.ranking;
    const bool has_errors = ranking.has_errors();
    return {
        {"rank", row.rank},
        {"name", standings.name(row)},
        {"rating", json_number(ranking.ratings[row.player])},
        {"error", has_errors ? json_number(ranking.errors[row.player]) : Json()},
        {"bound", json_bound(ranking.bounds[row.player])},
        {"points", row.record.points()},
        {"games", row.record.games()},
        {"percent", json_number(row.record.percent())},
        {"wins", row.record.wins},
        {"draws", row.record.draws},
        {"losses", row.record.losses},
        {"cfs_next",
         has_errors && next ? json_number(ranking.superiority(row.player, next->player)) : Json()},
    };
}

}  // namespace

std::string format_json(const Standings& standings, const RankingSettings& settings, const Picks& picks) {
    const Ranking& ranking = standings.ranking;
    const auto if_simulated = [&](double value) {
        return ranking.has_errors() ? json_number(value) : Json();
    };
    Json report = {
        {"format_version", kReportVersion},
        {"games", standings.white_record.games()},
        {"unrated_games", standings.results.unrated_games},
        {"simulations", settings.simulations.count},
        {"confidence", json_number(100 * settings.confidence)},
        {"opening_pairs", ranking.opening_pairs},
        {"pair_correlation", ranking.opening_pairs > 0 ? json_number(ranking.pair_correlation) : Json()},
        {"white_advantage", json_number(ranking.advantage)},
        {"white_advantage_sd", if_simulated(ranking.advantage_deviation)},
        {"draw_rate", json_number(100 * ranking.draw_rate)},
        {"draw_rate_sd", if_simulated(100 * ranking.draw_rate_deviation)},
        {"players", Json::array()},
    };
    const std::vector<const Standing*> rows = standings.shown();
    for (size_t index = 0; index < rows.size(); ++index) {
        report["players"].push_back(
            describe_player(standings, *rows[index], index + 1 < rows.size() ? rows[index + 1] : nullptr));
    }
    if (picks.best) {
        report["best"] = *picks.best;
    }
    if (picks.next) {
        report["next"] = *picks.next;
    }
    return json_line(report);
}

}  // namespace plyline::rating
