// Whatever chooses moves, for many games at once.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "doudizhu/game.h"

namespace plyline::doudizhu {

// Decisions that face one seat, each with its legal moves.
struct Decisions {
    std::vector<View> views;
    std::vector<uint32_t> starts = {0};  // Decision d has moves[starts[d] .. starts[d + 1]).
    std::vector<Cards> moves;

    size_t size() const { return views.size(); }
    std::span<const Cards> moves_of(size_t index) const {
        return {moves.data() + starts[index], moves.data() + starts[index + 1]};
    }

    void clear();
    // Returns the legal moves, valid until the next change.
    std::span<const Cards> add(const View& view);
    // With this move alone.
    void add(const View& view, Cards move);
    void drop_last();
};

class Player {
public:
    virtual ~Player() = default;

    // There is at least one decision. A choice depends on its decision and its key alone.
    virtual void choose(const Decisions& decisions, std::span<const uint64_t> keys,
                        std::span<Cards> chosen) = 0;
};

// Uniform among the distinct legal moves.
std::unique_ptr<Player> make_random_player();

}  // namespace plyline::doudizhu
