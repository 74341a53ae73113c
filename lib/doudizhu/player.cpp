#include "doudizhu/player.h"

#include "doudizhu/move_generation.h"

namespace plyline::doudizhu {
namespace {

class RandomPlayer final : public Player {
public:
    void choose(const Decisions& decisions, std::span<const uint64_t> keys,
                std::span<Cards> chosen) override {
        for (size_t index = 0; index < decisions.size(); ++index) {
            const std::span<const Cards> moves = decisions.moves_of(index);
            chosen[index] = moves[Random(keys[index]).below(moves.size())];
        }
    }
};

}  // namespace

void Decisions::clear() {
    views.clear();
    starts.resize(1);
    moves.clear();
}

std::span<const Cards> Decisions::add(const View& view) {
    views.push_back(view);
    append_legal_moves(view.hand, view.to_beat(), moves);
    starts.push_back(static_cast<uint32_t>(moves.size()));
    return moves_of(size() - 1);
}

void Decisions::add(const View& view, Cards move) {
    views.push_back(view);
    moves.push_back(move);
    starts.push_back(static_cast<uint32_t>(moves.size()));
}

void Decisions::drop_last() {
    views.pop_back();
    starts.pop_back();
    moves.resize(starts.back());
}

std::unique_ptr<Player> make_random_player() {
    return std::make_unique<RandomPlayer>();
}

}  // namespace plyline::doudizhu
