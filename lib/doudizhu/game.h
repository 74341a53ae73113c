// One game of DouDizhu as DouZero plays it, with no bidding, and what a player can see of it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/random.h"
#include "doudizhu/cards.h"

namespace plyline::doudizhu {

// In the order of play.
using Seat = size_t;
inline constexpr Seat kLandlord = 0;
inline constexpr Seat kDown = 1;
inline constexpr Seat kUp = 2;
inline constexpr size_t kSeats = 3;
inline constexpr std::array<std::string_view, kSeats> kSeatNames = {"landlord", "landlord_down",
                                                                    "landlord_up"};

inline constexpr std::array<int, kSeats> kDealtCards = {20, 17, 17};
inline constexpr size_t kRecentMoves = 15;

using Deal = std::array<Cards, kSeats>;

Deal random_deal(Random& random);

// All that the player to move may know.
struct View {
    Cards hand;
    std::array<Cards, kSeats> played;
    std::array<Cards, kRecentMoves> recent;  // Oldest first, with passes in front at the start of a game.
    uint32_t seat = kLandlord;
    uint32_t bombs = 0;  // The rocket counts as one.

    // Empty on lead.
    Cards to_beat() const { return recent.back().empty() ? recent[kRecentMoves - 2] : recent.back(); }
    Cards latest_move_of(Seat other) const {
        return recent[kRecentMoves - kSeats + (other + kSeats - seat) % kSeats];
    }
    Cards unseen() const { return Cards::deck() - hand - played[kLandlord] - played[kDown] - played[kUp]; }
    int cards_left(Seat other) const { return kDealtCards[other] - played[other].size(); }
};

struct Outcome {
    bool landlord_wins = false;
    uint32_t bombs = 0;

    // The landlord's gain and the peasants' loss together, as ADP counts it: 2, doubled by each bomb.
    int points() const { return (landlord_wins ? 2 : -2) * (1 << bombs); }
};

class Game {
public:
    explicit Game(const Deal& deal) : hands_(deal) { view_.hand = deal[kLandlord]; }

    // Once the game is over, that of the player who went out.
    const View& view() const { return view_; }
    bool is_over() const { return view_.hand.empty(); }
    Outcome outcome() const { return {view_.seat == kLandlord, view_.bombs}; }

    // `move` is legal.
    void play(Cards move);

private:
    Deal hands_;
    View view_;
};

}  // namespace plyline::doudizhu
