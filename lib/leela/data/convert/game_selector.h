// Chooses PGN games, and the sides to learn from, by player, rating and time control.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/command.h"
#include "core/options.h"
#include "leela/data/convert/player_names.h"
#include "leela/data/convert/time_control.h"

namespace plyline::leela {

std::vector<Flag> game_selection_flags();

// The name of one of those that the user gave.
std::optional<std::string> given_selection_flag(const Options& options);

struct GameChoice {
    std::array<bool, 2> has_side = {true, true};  // By colour.
    std::string_view refusal;                     // Empty, or what follows "skipped 3 games".
};

// One serves all the inputs of a conversion.
class GameSelector {
public:
    // Throws UsageError.
    explicit GameSelector(const Options& options);

    // The filters apply in the order player, rating, time control, and the first that refuses is named.
    GameChoice choose(const chess::PgnTags& tags);

    // Whether a chosen player's game, whose records have this key, has come before, as where exports overlap.
    bool refuse_if_repeated(const chess::PgnTags& tags, uint64_t key);

    uint64_t refused_games() const { return refused_games_; }

    // Throws Error, saying what there is instead, if a player has no game, or no game has a wanted pace.
    void refuse_unmatched() const;

    std::vector<std::string> notes() const { return players_.notes(); }

private:
    std::string_view choose_players(const chess::PgnTags& tags, std::array<bool, 2>& has_side);
    std::string_view choose_ratings(const chess::PgnTags& tags, std::array<bool, 2>& has_side) const;
    std::string_view choose_pace(const chess::PgnTags& tags);

    PlayerNames players_;
    std::optional<uint64_t> least_elo_;
    std::optional<uint64_t> most_elo_;
    std::vector<Speed> speeds_;
    std::vector<ClockPeriods> controls_;
    bool has_found_pace_ = false;
    std::map<std::string, uint64_t> other_paces_;  // Games by description, until a wanted one is found.
    std::unordered_set<uint64_t> players_games_;
    uint64_t refused_games_ = 0;
};

}  // namespace plyline::leela
