// Keeps games, and the positions that are validated on, out of training.
#pragma once

#include <cstdint>
#include <span>
#include <unordered_set>
#include <vector>

#include "data/sample.h"

namespace plyline::data {

// Of the pieces and the side to move.
uint64_t position_key(const Sample& sample);

// Cuts the samples of one block into games, and passes on those on one side of the hold-out. A hash of a
// game's first and last position decides, so it keeps its side when files are added, joined or rescored, and
// a smaller share only takes games out of the hold-out. In shuffled data each position is a game of its own.
class GameDealer {
public:
    GameDealer(double validation_share, bool takes_held_out, const SampleSink& sink);

    // Whether the sink wants more.
    bool add(std::span<Sample> run);

    // Ends the open game. Call at the block's end.
    void finish();

private:
    bool is_wanted(std::span<const Sample> game) const;
    void pass_on(std::span<Sample> samples);

    double validation_share_;
    bool takes_held_out_;
    const SampleSink& sink_;
    std::vector<Sample> open_;  // Of a game that may go on in the next run.
    bool wants_more_ = true;
};

// Other games reach some of the held-out positions too, by transposition or with the colours changed.
class HeldOutPositions {
public:
    HeldOutPositions() = default;
    explicit HeldOutPositions(std::span<const Sample> samples);

    bool contains(const Sample& sample) const;

    // Moves the others to the front of a run, and returns them.
    std::span<Sample> remove_from(std::span<Sample> run) const;

private:
    void add(const Sample& sample);

    // A bit for each hash of the occupied squares. It fits the second-level cache, and settles nearly all.
    std::vector<bool> may_hold_;
    std::unordered_set<uint64_t> keys_;
};

}  // namespace plyline::data
