#include "monitor/round_file.h"

#include <array>
#include <map>

#include <fmt/format.h>

#include "chess/pgn_reader.h"
#include "experiment/games.h"
#include "match/scoreboard.h"

namespace plyline::monitor {
namespace {

using experiment::kBaselineName;

// Counts are by half points.
class PairingTally {
public:
    // The games of a pair have one Round tag and opposite colours.
    void add(std::string_view round, bool has_white, size_t half_points) {
        ++games_.at(half_points);
        const auto partner = unpaired_.find({std::string(round), !has_white});
        if (partner != unpaired_.end()) {
            ++pairs_.at(partner->second + half_points);
            has_pairs_ = true;
            unpaired_.erase(partner);
        } else if (round != "?") {
            unpaired_.insert({{std::string(round), has_white}, half_points});
        }
    }

    RoundScore score(const std::string& player, const std::string& opponent) const {
        return {.player = player,
                .opponent = opponent,
                .wins = games_[2],
                .draws = games_[1],
                .losses = games_[0],
                .estimate = has_pairs_ ? match::estimate_elo(pairs_) : match::estimate_elo(games_)};
    }

private:
    std::array<uint64_t, 3> games_{};
    std::array<uint64_t, 5> pairs_{};
    bool has_pairs_ = false;
    std::multimap<std::pair<std::string, bool>, size_t> unpaired_;
};

}  // namespace

std::vector<RoundScore> read_round(const std::string& path) {
    std::map<std::pair<std::string, std::string>, PairingTally> tallies;
    chess::PgnReader reader(path, chess::PgnContent::tags_only);
    while (const chess::PgnGame* game = reader.next()) {
        const chess::PgnResult result = game->result().value_or(chess::PgnResult::unfinished);
        if (!game->final_token || result == chess::PgnResult::unfinished) {
            continue;
        }
        const std::string white(game->tags.find("White").value_or("?"));
        const std::string black(game->tags.find("Black").value_or("?"));
        const bool has_white = black == kBaselineName || (white != kBaselineName && white < black);
        PairingTally& tally = has_white ? tallies[{white, black}] : tallies[{black, white}];
        const size_t for_white = match::white_half_points(result);
        tally.add(game->tags.find("Round").value_or("?"), has_white, has_white ? for_white : 2 - for_white);
    }
    std::vector<RoundScore> scores;
    scores.reserve(tallies.size());
    for (const auto& [names, tally] : tallies) {
        scores.push_back(tally.score(names.first, names.second));
    }
    return scores;
}

std::string score_text(const RoundScore& score) {
    return fmt::format("+{} ={} -{}", score.wins, score.draws, score.losses);
}

std::string elo_text(const RoundScore& score) {
    const match::EloEstimate& estimate = score.estimate;
    if (!estimate.elo) {
        return "unknown";
    }
    return fmt::format("{:+.0f}", *estimate.elo) +
           (estimate.elo_error ? fmt::format(" ± {:.0f}", *estimate.elo_error) : "");
}

}  // namespace plyline::monitor
