// A match on duplicate deals: each deal is played twice, with the sides swapped.
#pragma once

#include <vector>

#include "doudizhu/player.h"

namespace plyline::doudizhu {

// With the first player as landlord, and then with the second.
using DealOutcomes = std::array<Outcome, 2>;

// Deal number n, and a random player's moves in it, depend on the seed and n alone.
std::vector<DealOutcomes> play_duplicate(Player& first, Player& second, uint64_t seed, uint64_t first_deal,
                                         size_t deals);

struct Estimate {
    double mean = 0;
    double low = 0;  // The ends of the 95% interval.
    double high = 0;
};

struct SideScore {
    Estimate wp;   // The share of games won.
    Estimate adp;  // The mean of the points.
};

// The first player's.
class MatchScore {
public:
    void add(const DealOutcomes& outcomes);

    // Each needs two deals or more. The overall intervals count a deal's two games as one observation, so
    // the luck of the cards cancels.
    SideScore as_landlord() const { return landlord_.score(); }
    SideScore as_peasants() const { return peasants_.score(); }
    SideScore overall() const { return both_.score(); }

private:
    struct Moments {
        double count = 0;
        double sum = 0;
        double squares = 0;

        void add(double value);
        double mean() const { return sum / count; }
        double variance() const;
    };

    struct Side {
        Moments wins;
        Moments points;

        void add(double win, double gain);
        SideScore score() const;
    };

    Side landlord_;
    Side peasants_;
    Side both_;
};

}  // namespace plyline::doudizhu
