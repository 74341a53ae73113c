#include "match/schedule.h"

#include <algorithm>

namespace plyline::match {

Schedule::Schedule(const ScheduleSettings& settings, size_t engines) : settings_(settings) {
    const size_t seeds = settings.gauntlet_seeds;
    for (size_t first = 0; first < (seeds > 0 ? seeds : engines); ++first) {
        for (size_t second = first + 1; second < engines; ++second) {
            pairings_.push_back(settings.is_pyramid ? Pairing{second, first} : Pairing{first, second});
        }
    }
    std::ranges::stable_sort(pairings_, {}, &Pairing::first);
}

uint64_t Schedule::games_per_opening() const {
    if (settings_.policy == OpeningPolicy::encounter || settings_.policy == OpeningPolicy::round) {
        return settings_.games_per_round;
    }
    return settings_.games_per_opening.value_or(
        settings_.swaps_colors && settings_.games_per_round % 2 == 0 ? 2 : 1);
}

bool Schedule::is_paired() const {
    return settings_.swaps_colors && games_per_opening() % 2 == 0 &&
           (settings_.games_per_round % 2 == 0 || pairings_.size() == 1);
}

uint64_t Schedule::opening_of(uint64_t game, uint64_t game_of_pairing) const {
    const uint64_t per_round = settings_.games_per_round;
    const uint64_t per_opening = games_per_opening();
    if (settings_.policy == OpeningPolicy::shared || settings_.policy == OpeningPolicy::round ||
        pairings_.size() == 1) {
        return game_of_pairing / per_opening;
    }
    const uint64_t per_encounter = (per_round + per_opening - 1) / per_opening;
    return (game / per_round * per_encounter + game % per_round / per_opening) % settings_.most_openings;
}

std::optional<uint64_t> Schedule::games() const {
    if (!settings_.rounds) {
        return std::nullopt;
    }
    return *settings_.rounds * settings_.games_per_round * pairings_.size();
}

uint64_t Schedule::number_of_unsigned_game(uint64_t game) const {
    std::vector<size_t> played;
    for (size_t pairing = 0; pairing < pairings_.size(); ++pairing) {
        if (pairings_[pairing].second >= settings_.gauntlet_seeds) {
            played.push_back(pairing);
        }
    }
    const uint64_t per_round = settings_.games_per_round;
    const uint64_t encounter = game / per_round;
    const uint64_t round = encounter / played.size();
    return (round * pairings_.size() + played[encounter % played.size()]) * per_round + game % per_round;
}

Fixture Schedule::fixture(uint64_t game) const {
    const uint64_t per_round = settings_.games_per_round;
    const uint64_t encounter = game / per_round;
    const size_t pairing = encounter % pairings_.size();
    const uint64_t game_of_pairing = encounter / pairings_.size() * per_round + game % per_round;
    const bool is_swapped =
        (settings_.swaps_colors && game_of_pairing % 2 == 1) != settings_.first_plays_black;
    const auto [first, second] = pairings_[pairing];
    return {.game = game,
            .pair = is_paired() ? game / 2 : game,
            .opening = opening_of(game, game_of_pairing),
            .pairing = pairing,
            .white = is_swapped ? second : first,
            .black = is_swapped ? first : second};
}

}  // namespace plyline::match
