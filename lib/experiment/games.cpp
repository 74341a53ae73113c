#include "experiment/games.h"

#include "chess/match_tags.h"
#include "chess/pgn_reader.h"
#include "core/bytes.h"
#include "core/error.h"
#include "core/output_file.h"
#include "match/game_record.h"
#include "rating/anchors.h"
#include "rating/json_report.h"
#include "rating/model.h"
#include "rating/read_results.h"
#include "rating/table.h"

namespace plyline::experiment {
namespace {

rating::RankingSettings ranking_settings() {
    return {.assumptions = {.draw_rate = {.value = 0.5, .is_fitted = true}},
            .points_per_logit = rating::points_per_logit(202),
            .simulations = {.count = 200, .seed = 42}};
}

// Of the generations in its history, back to the last change of the engine or its limits.
std::vector<std::string> games_of_climb(const fs::path& folder) {
    constexpr ptrdiff_t kHeaderLines = 2;
    const auto lines = std::ranges::count(read_whole_file(folder / "climb.tsv", UINT64_MAX), std::byte{'\n'});
    std::vector<std::string> files;
    Signatures players;
    for (ptrdiff_t generation = lines - kHeaderLines; generation > 0; --generation) {
        for (const char* match : {"rating", "gate"}) {
            const fs::path pgn = folder / fmt::format("gen_{}/{}.pgn", generation, match);
            if (exists(pgn) && add_signatures(pgn, players)) {
                files.insert(files.begin(), pgn);
            }
        }
    }
    return files;
}

}  // namespace

bool add_signatures(const fs::path& pgn, Signatures& players) {
    chess::PgnReader reader(exists(pgn) ? pgn : "/dev/null", chess::PgnContent::tags_only);
    while (const chess::PgnGame* game = reader.next()) {
        for (const size_t side : {0, 1}) {
            auto& known = players[std::string(game->tags.find(side == 0 ? "White" : "Black").value_or("?"))];
            if (const auto signature = game->tags.find(chess::kSignatureTags[side])) {
                known.emplace(*signature);
            }
        }
    }
    return std::ranges::all_of(players, [](const auto& player) { return player.second.size() <= 1; });
}

void keep_last_match(const fs::path& pgn, Log& log) {
    const std::vector<std::byte> bytes = read_whole_file(pgn, UINT64_MAX);
    std::vector<std::pair<match::MatchIdentity, std::string_view>> games;
    chess::PgnReader reader(pgn, chess::PgnContent::tags_only);
    for (size_t start = 0; const chess::PgnGame* game = reader.next(); start += games.back().second.size()) {
        const size_t end = reader.place() ? reader.place()->bytes : bytes.size();
        games.emplace_back(match::read_record(*game).value_or(match::GameRecord()).match,
                           as_text(bytes).substr(start, end - start));
    }
    std::string kept;
    for (const auto& [identity, text] : games) {
        kept += identity == games.back().first ? text : "";
    }
    if (kept.size() < bytes.size()) {
        write_whole_file(pgn, kept);
        log.info("{}: the match began again with other engines or settings, so its earlier games are dropped",
                 pgn.native());
    }
}

rating::Standings rank_games(const fs::path& folder) {
    const bool is_climb = exists(folder / "climb.tsv");
    const auto files = is_climb ? games_of_climb(folder) : std::vector<std::string>{folder / "out.pgn"};
    Log silent;
    const rating::Results results = rating::read_results(files, {.finds_pairs = true}, 1, silent);
    rating::RankingSettings settings = ranking_settings();
    settings.anchor =
        rating::PlayerNames(results.names, {}).find(is_climb ? "gen_0" : kBaselineName, "baseline");
    return make_standings(results, rank_players(results, settings, silent), {}, {});
}

std::string ranking_json(const rating::Standings& standings) {
    return format_json(standings, ranking_settings(), {});
}

rating::Standings update_ranking(const fs::path& folder, Log& log) {
    rating::Standings standings;
    try {
        standings = rank_games(folder);
    } catch (const Error& failure) {
        if (exists(folder / "out.pgn") || exists(folder / "ordo.out")) {
            log.info("no ranking: {}", failure.what());
        }
        fs::remove(folder / "ordo.out");
        fs::remove(folder / "ordo.json");
        return standings;
    }
    using enum rating::Column;
    write_whole_file(folder / "ordo.json", ranking_json(standings));
    write_whole_file(folder / "ordo.out",
                     format_table(standings, {{rating, error, points, played, percent}}));
    return standings;
}

std::vector<std::string> ranked_names(const rating::Standings& standings, double errors,
                                      uint64_t least_games) {
    std::vector<std::string> names;
    for (const rating::Standing* row : order_by_limit(standings, errors)) {
        if (row->record.games() >= least_games) {
            names.push_back(standings.name(*row));
        }
    }
    return names;
}

}  // namespace plyline::experiment
