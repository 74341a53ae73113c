// A conversion is a chain of stages, each of which takes games from the one before.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "data/entry.h"

namespace plyline::data {

// The entries of one game, or what the stages have left of them.
struct SourcedGame {
    std::vector<Entry> entries;  // Never empty.
    bool is_held_out = false;

    // These last until the games are reordered.
    size_t input = 0;
    Detail detail = Detail::moves;
    uint64_t first_record = 0;  // In its input, from 1. 0 once the entries are not consecutive records.
};

class GameSource {
public:
    virtual ~GameSource() = default;

    // False at the end, and from then on.
    virtual bool next(SourcedGame& game) = 0;
};

}  // namespace plyline::data
