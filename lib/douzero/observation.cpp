#include "douzero/observation.h"

#include <bit>

namespace plyline::douzero {
namespace {

using doudizhu::Cards;
using doudizhu::kDown;
using doudizhu::kLandlord;
using doudizhu::kUp;
using doudizhu::Seat;

// Lays fields side by side.
class FieldWriter {
public:
    FieldWriter(kernels::OnesMatrix& ones, size_t first) : ones_(ones), next_(first) {}

    // Four places a rank, filled from the left, and one for each joker.
    void add_cards(Cards cards) {
        constexpr size_t kBigJokerBit = size_t{4} * doudizhu::kBigJoker;
        uint64_t bits = cards.ranks_with(1) | cards.ranks_with(2) << 1 | cards.ranks_with(3) << 2 |
                        cards.ranks_with(4) << 3;
        for (; bits != 0; bits &= bits - 1) {
            const auto bit = static_cast<size_t>(std::countr_zero(bits));
            ones_.add(next_ + (bit == kBigJokerBit ? kCardInputs - 1 : bit));
        }
        next_ += kCardInputs;
    }

    void add_cards_left(const doudizhu::View& view, Seat seat) {
        add_one_of(view.cards_left(seat) - 1, doudizhu::kDealtCards[seat]);
    }

    void add_one_of(size_t index, size_t count) {
        ones_.add(next_ + index);
        next_ += count;
    }

private:
    kernels::OnesMatrix& ones_;
    size_t next_;
};

}  // namespace

void add_state(const doudizhu::View& view, kernels::OnesMatrix& ones) {
    FieldWriter fields(ones, 0);
    fields.add_cards(view.hand);
    fields.add_cards(view.unseen());
    if (view.seat == kLandlord) {
        fields.add_cards(view.to_beat());
        fields.add_cards(view.played[kUp]);
        fields.add_cards(view.played[kDown]);
        fields.add_cards_left(view, kUp);
        fields.add_cards_left(view, kDown);
    } else {
        const Seat partner = view.seat == kDown ? kUp : kDown;
        fields.add_cards(view.played[kLandlord]);
        fields.add_cards(view.played[partner]);
        fields.add_cards(view.to_beat());
        fields.add_cards(view.latest_move_of(kLandlord));
        fields.add_cards(view.latest_move_of(partner));
        fields.add_cards_left(view, kLandlord);
        fields.add_cards_left(view, partner);
    }
    fields.add_one_of(view.bombs, kBombInputs);
}

void add_move(Seat seat, Cards move, kernels::OnesMatrix& ones) {
    FieldWriter(ones, input_count(seat) - kCardInputs).add_cards(move);
}

void add_round(const doudizhu::View& view, size_t round, kernels::OnesMatrix& ones) {
    FieldWriter fields(ones, 0);
    for (size_t turn = 0; turn < doudizhu::kSeats; ++turn) {
        fields.add_cards(view.recent[round * doudizhu::kSeats + turn]);
    }
}

}  // namespace plyline::douzero
