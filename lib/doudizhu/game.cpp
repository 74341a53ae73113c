#include "doudizhu/game.h"

#include <algorithm>

#include "doudizhu/move_type.h"

namespace plyline::doudizhu {

Deal random_deal(Random& random) {
    std::array<int, Cards::deck().size()> ranks{};
    for (size_t card = 0; card < ranks.size(); ++card) {
        ranks[card] = static_cast<int>(card / 4);
    }
    ranks.back() = kBigJoker;
    random.shuffle(std::span<int>(ranks));
    Deal deal;
    size_t next = 0;
    for (Seat seat = 0; seat < kSeats; ++seat) {
        for (int card = 0; card < kDealtCards[seat]; ++card) {
            deal[seat] += Cards::of(ranks[next++], 1);
        }
    }
    return deal;
}

void Game::play(Cards move) {
    hands_[view_.seat] -= move;
    view_.played[view_.seat] += move;
    std::ranges::copy(std::span(view_.recent).subspan(1), view_.recent.begin());
    view_.recent.back() = move;
    view_.bombs += is_explosive(move) ? 1 : 0;
    if (!hands_[view_.seat].empty()) {
        view_.seat = (view_.seat + 1) % kSeats;
    }
    view_.hand = hands_[view_.seat];
}

}  // namespace plyline::doudizhu
