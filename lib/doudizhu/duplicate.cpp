#include "doudizhu/duplicate.h"

#include <algorithm>
#include <cmath>

namespace plyline::doudizhu {
namespace {

constexpr double kNormalQuantile = 1.959964;  // Of 97.5%.

// All games move together, so each turn is one batch for one player.
std::vector<Game> play_games(Player& landlord, Player& peasants, uint64_t seed, uint64_t first_deal,
                             size_t deals) {
    std::vector<Game> games;
    for (size_t index = 0; index < deals; ++index) {
        Random random(random_key(seed, first_deal + index));
        games.emplace_back(random_deal(random));
    }
    Decisions decisions;
    for (size_t turn = 0; !std::ranges::all_of(games, &Game::is_over); ++turn) {
        std::vector<Game*> waiting;
        std::vector<uint64_t> keys;
        decisions.clear();
        for (size_t index = 0; index < deals; ++index) {
            Game& game = games[index];
            if (game.is_over()) {
                continue;
            }
            if (const std::span<const Cards> moves = decisions.add(game.view()); moves.size() == 1) {
                game.play(moves.front());
                decisions.drop_last();
            } else {
                waiting.push_back(&game);
                keys.push_back(random_key(seed, first_deal + index, turn));
            }
        }
        std::vector<Cards> chosen(waiting.size());
        if (!waiting.empty()) {
            (turn % kSeats == kLandlord ? landlord : peasants).choose(decisions, keys, chosen);
        }
        for (size_t index = 0; index < waiting.size(); ++index) {
            waiting[index]->play(chosen[index]);
        }
    }
    return games;
}

// Wilson's interval, with the variance observed in place of the binomial one. It keeps a width when every
// game was won.
Estimate share_estimate(double mean, double variance, double count) {
    const double prior = kNormalQuantile * kNormalQuantile / count;
    const double centre = (mean + prior / 2) / (1 + prior);
    const double margin = std::sqrt(prior * (variance + prior / 4)) / (1 + prior);
    return {mean, std::clamp(centre - margin, 0.0, mean), std::clamp(centre + margin, mean, 1.0)};
}

}  // namespace

std::vector<DealOutcomes> play_duplicate(Player& first, Player& second, uint64_t seed, uint64_t first_deal,
                                         size_t deals) {
    const std::vector<Game> straight = play_games(first, second, seed, first_deal, deals);
    const std::vector<Game> swapped = play_games(second, first, seed, first_deal, deals);
    std::vector<DealOutcomes> outcomes(deals);
    for (size_t index = 0; index < deals; ++index) {
        outcomes[index] = {straight[index].outcome(), swapped[index].outcome()};
    }
    return outcomes;
}

void MatchScore::Moments::add(double value) {
    count += 1;
    sum += value;
    squares += value * value;
}

double MatchScore::Moments::variance() const {
    return std::max(0.0, squares / count - mean() * mean());
}

void MatchScore::Side::add(double win, double gain) {
    wins.add(win);
    points.add(gain);
}

SideScore MatchScore::Side::score() const {
    const double margin = kNormalQuantile * std::sqrt(points.variance() / (points.count - 1));
    return {share_estimate(wins.mean(), wins.variance(), wins.count),
            {points.mean(), points.mean() - margin, points.mean() + margin}};
}

void MatchScore::add(const DealOutcomes& outcomes) {
    const double landlord_win = outcomes[0].landlord_wins ? 1 : 0;
    const double peasant_win = outcomes[1].landlord_wins ? 0 : 1;
    landlord_.add(landlord_win, outcomes[0].points());
    peasants_.add(peasant_win, -outcomes[1].points());
    both_.add((landlord_win + peasant_win) / 2, (outcomes[0].points() - outcomes[1].points()) / 2.0);
}

}  // namespace plyline::doudizhu
