// Polyglot opening books: the .bin files that give weighted moves by a hash of the position.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "chess/position.h"
#include "core/random.h"

namespace plyline::chess {

// The format also counts an en-passant capture that would leave the king in check. A Position has forgotten
// such a one, so it is not in this key; PolyglotBook looks under both.
uint64_t polyglot_key(const Position& position);

class PolyglotBook {
public:
    // It may be compressed, or the one .bin file of an archive. Throws Error if it is no whole book.
    explicit PolyglotBook(const std::string& path);

    // One of the book's legal moves, in proportion to their weights. Nothing out of book. Thread-safe.
    std::optional<Move> pick(const Position& position, Random& random) const;

    // Of the content, however it is packed or named.
    uint64_t fingerprint() const { return fingerprint_; }

private:
    struct Entry {
        uint64_t key;
        uint16_t move;
        uint16_t weight;
    };

    std::vector<Entry> entries_;  // By key. Only those that can be picked.
    uint64_t fingerprint_ = 0;
};

}  // namespace plyline::chess
