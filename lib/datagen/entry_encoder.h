// Games as a piece of a file. The pieces of any format, compressed or not, may be joined end to end.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "data/format.h"

namespace plyline::datagen {

using GameEntries = std::vector<data::Entry>;

struct EncodedPiece {
    std::vector<std::byte> bytes;
    uint64_t positions = 0;           // Those that the format could hold.
    std::vector<std::string> losses;  // Of this piece, a sentence each.
};

struct EntryEncoder {
    std::string name;  // The file's, which also tells its compression.
    const data::Format* format = nullptr;
    bool drops_chess960_castling = false;

    // Safe from several threads at once. Throws Error if the format cannot hold an entry.
    EncodedPiece encode(std::span<const GameEntries> games) const;
};

}  // namespace plyline::datagen
