// A game as lc0 stores it: its records in one gzip file.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "leela/data/convert/games.h"

struct libdeflate_compressor;

namespace plyline::leela {

class ChunkCompressor {
public:
    ChunkCompressor();

    // Valid until the next call.
    std::span<const std::byte> compress(const PackedGame& game);

private:
    std::unique_ptr<libdeflate_compressor, void (*)(libdeflate_compressor*)> gzip_;
    std::vector<std::byte> chunk_;
    std::vector<std::byte> stored_;
};

}  // namespace plyline::leela
