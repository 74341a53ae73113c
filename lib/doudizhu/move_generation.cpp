#include "doudizhu/move_generation.h"

#include <algorithm>
#include <array>
#include <bit>

#include "doudizhu/move_type.h"

namespace plyline::doudizhu {
namespace {

constexpr int kMostCardsInAMove = 20;

// A move is a body, `width` cards of each of some consecutive ranks, and kickers from other ranks.
struct Pattern {
    MoveKind kind;
    int width;
    int least_length;
    int kickers_a_rank;
    int kicker_width;

    int most_length() const {
        return least_length == 1 ? 1 : kMostCardsInAMove / (width + kickers_a_rank * kicker_width);
    }
};

constexpr Pattern kBombPattern = {MoveKind::bomb, 4, 1, 0, 0};

constexpr std::array<Pattern, 12> kPlainPatterns = {{
    {MoveKind::solo, 1, 1, 0, 0},
    {MoveKind::pair, 2, 1, 0, 0},
    {MoveKind::trio, 3, 1, 0, 0},
    {MoveKind::trio_solo, 3, 1, 1, 1},
    {MoveKind::trio_pair, 3, 1, 1, 2},
    {MoveKind::chain, 1, 5, 0, 0},
    {MoveKind::pair_chain, 2, 3, 0, 0},
    {MoveKind::trio_chain, 3, 2, 0, 0},
    {MoveKind::plane_solo, 3, 2, 1, 1},
    {MoveKind::plane_pair, 3, 2, 1, 2},
    {MoveKind::quad_solo, 4, 1, 2, 1},
    {MoveKind::quad_pair, 4, 1, 2, 2},
}};

class MoveMaker {
public:
    MoveMaker(Cards hand, std::vector<Cards>& moves) : hand_(hand), moves_(moves) {}

    // Those whose body ends above `key`. Returns whether the hand has any body of this length.
    bool add(const Pattern& pattern, int length, int key = -1) {
        uint64_t starts = hand_.ranks_with(pattern.width);
        if (length > 1) {
            starts &= Cards::run(0, kAce + 1, 1).ranks_with(1);
        }
        for (int step = 1; step < length; ++step) {
            starts &= starts >> 4;
        }
        for (uint64_t left = starts; left != 0; left &= left - 1) {
            const int lowest = std::countr_zero(left) / 4;
            if (lowest + length - 1 > key) {
                add_body(pattern, Cards::run(lowest, length, pattern.width), length);
            }
        }
        return starts != 0;
    }

    void add_explosives(int key = -1) {
        add(kBombPattern, 1, key);
        if (hand_.contains(Cards::rocket())) {
            moves_.push_back(Cards::rocket());
        }
    }

private:
    void add_body(const Pattern& pattern, Cards body, int length) {
        const uint64_t ranks = hand_.ranks_with(std::max(1, pattern.kicker_width)) & ~body.ranks_with(1);
        add_kickers(body, ranks, pattern.kickers_a_rank * length, pattern.kicker_width);
    }

    // Solo kickers may repeat a rank, and pairs may not.
    void add_kickers(Cards move, uint64_t ranks, int wanted, int width) {
        if (wanted == 0) {
            moves_.push_back(move);
            return;
        }
        while (ranks != 0) {
            const int rank = std::countr_zero(ranks) / 4;
            ranks &= ranks - 1;
            const int most = width == 1 ? std::min(wanted, hand_.count(rank)) : 1;
            for (int taken = 1; taken <= most; ++taken) {
                add_kickers(move + Cards::of(rank, taken * width), ranks, wanted - taken, width);
            }
        }
    }

    Cards hand_;
    std::vector<Cards>& moves_;
};

// Where kickers make a trio next to the body, the same cards arise in more than one way.
void drop_repeats(std::vector<Cards>& moves, size_t first) {
    const auto tail = std::ranges::subrange(moves.begin() + static_cast<ptrdiff_t>(first), moves.end());
    std::ranges::sort(tail);
    moves.erase(std::ranges::unique(tail).begin(), moves.end());
}

void append_leads(Cards hand, std::vector<Cards>& moves) {
    const size_t first = moves.size();
    MoveMaker maker(hand, moves);
    for (const Pattern& pattern : kPlainPatterns) {
        int length = pattern.least_length;
        while (length <= pattern.most_length() && maker.add(pattern, length)) {
            ++length;
        }
    }
    maker.add_explosives();
    if (std::popcount(hand.ranks_with(3)) >= 4) {
        drop_repeats(moves, first);
    }
}

// A trio among the kickers counts for the key, so even a lower body may do.
void append_solo_planes(Cards hand, const Pattern& pattern, const MoveType& rival,
                        std::vector<Cards>& moves) {
    const size_t first = moves.size();
    MoveMaker(hand, moves).add(pattern, rival.length);
    const auto is_too_low = [&](Cards move) {
        const uint64_t trios = move.ranks_with(3) & ~move.ranks_with(4);
        return trios >> (4 * (rival.key + 1)) == 0;
    };
    const auto dropped =
        std::ranges::remove_if(moves.begin() + static_cast<ptrdiff_t>(first), moves.end(), is_too_low);
    moves.erase(dropped.begin(), dropped.end());
    drop_repeats(moves, first);
}

}  // namespace

void append_legal_moves(Cards hand, Cards to_beat, std::vector<Cards>& moves) {
    if (to_beat.empty()) {
        append_leads(hand, moves);
        return;
    }
    const MoveType rival = classify(to_beat);
    MoveMaker maker(hand, moves);
    const auto* pattern = std::ranges::find(kPlainPatterns, rival.kind, &Pattern::kind);
    if (rival.kind == MoveKind::plane_solo) {
        append_solo_planes(hand, *pattern, rival, moves);
    } else if (pattern != kPlainPatterns.end()) {
        maker.add(*pattern, rival.length, rival.key);
    }
    if (rival.kind != MoveKind::rocket) {
        maker.add_explosives(rival.kind == MoveKind::bomb ? rival.key : -1);
    }
    moves.emplace_back();
}

}  // namespace plyline::doudizhu
