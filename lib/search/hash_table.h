// What earlier searches found, by position.
#pragma once

#include <algorithm>
#include <cstdint>

#include "chess/types.h"
#include "core/page_buffer.h"

namespace plyline::search {

// How a score relates to the position's true one.
enum class Bound : uint8_t { none, upper, lower, exact };

struct HashEntry {
    chess::Move move;
    int16_t score = 0;
    int16_t evaluation = 0;
    uint8_t depth = 0;
    Bound bound = Bound::none;

    // Whether the score is enough to answer a search with this window.
    bool settles(int alpha, int beta) const {
        return bound == Bound::exact || (bound == Bound::lower && score >= beta) ||
               (bound == Bound::upper && score <= alpha);
    }
};

class HashTable {
public:
    explicit HashTable(size_t bytes) : slots_(std::max<size_t>(bytes / sizeof(Slot), 1)) {}

    // The slots of earlier games stay, but no key fits them, so a game of short searches starts at no cost.
    void forget() { ++game_; }

    void prefetch(uint64_t key) const { __builtin_prefetch(&slots_[index_of(key)]); }

    // Its bound is none if the position is not there.
    HashEntry find(uint64_t key) const {
        const Slot& slot = slots_[index_of(key)];
        return holds(slot, key) ? slot.entry : HashEntry();
    }

    void store(uint64_t key, HashEntry entry) {
        constexpr int kMuchDeeper = 4;
        Slot& slot = slots_[index_of(key)];
        if (holds(slot, key)) {
            if (entry.bound != Bound::exact && slot.entry.depth >= entry.depth + kMuchDeeper) {
                return;
            }
            entry.move = entry.move.is_none() ? slot.entry.move : entry.move;
        }
        slot = {static_cast<uint32_t>(key), game_, entry};
    }

private:
    struct Slot {
        uint32_t check;  // The key's low half; its high half chose the slot.
        uint32_t game;
        HashEntry entry;
    };

    size_t index_of(uint64_t key) const { return (key >> 32) * slots_.size() >> 32; }
    bool holds(const Slot& slot, uint64_t key) const {
        return slot.check == static_cast<uint32_t>(key) && slot.game == game_;
    }

    PageBuffer<Slot> slots_;
    uint32_t game_ = 1;
};

}  // namespace plyline::search
