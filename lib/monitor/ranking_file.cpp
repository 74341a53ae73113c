#include "monitor/ranking_file.h"

#include "core/collect.h"
#include "core/error.h"
#include "core/json_input.h"
#include "core/numbers.h"

namespace plyline::monitor {
namespace {

RankedPlayer parse_player(const nlohmann::json& row) {
    RankedPlayer player = {.name = row.at("name"),
                           .rating = row.at("rating"),
                           .games = json_count(row.at("games")),
                           .percent = row.at("percent")};
    if (!row.at("bound").is_null()) {
        player.bound = row["bound"] == "floor" ? ">" : "<";
    }
    // The anchor's is 0.
    if (!row.at("error").is_null() && row["error"] != 0) {
        player.error = row["error"].get<double>();
    }
    constexpr std::string_view kNetStem = "/nn-epoch";
    if (const size_t stem = player.name.rfind(kNetStem); stem != std::string::npos) {
        const std::string rest = player.name.substr(stem + kNetStem.size());
        const std::string number = rest.substr(0, rest.find_first_not_of("0123456789."));
        player.epoch = parse_real(number.substr(0, number.find_last_not_of('.') + 1));
        player.run = player.epoch ? player.name.substr(0, stem) : "";
    }
    return player;
}

}  // namespace

std::vector<RankedPlayer> parse_ranking(std::string_view json, std::string_view name) {
    try {
        const nlohmann::json report = parse_json(json);
        if (report.at("format_version") != 1) {
            throw Error("{}: not a ranking in format 1", name);
        }
        return map_to_vector(report.at("players"), parse_player);
    } catch (const nlohmann::json::exception&) {
        throw Error("{}: not a ranking as ordo-rank --json prints it", name);
    }
}

std::string rating_text(const RankedPlayer& player) {
    return player.bound + (player.rating == 0 ? "0.0" : fmt::format("{:+.1f}", player.rating));
}

}  // namespace plyline::monitor
