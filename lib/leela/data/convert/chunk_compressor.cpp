#include "leela/data/convert/chunk_compressor.h"

#include <libdeflate.h>

#include <algorithm>
#include <new>

namespace plyline::leela {
namespace {

constexpr int kChunkGzipLevel = 4;

}  // namespace

ChunkCompressor::ChunkCompressor()
    : gzip_(libdeflate_alloc_compressor(kChunkGzipLevel), libdeflate_free_compressor) {
    if (!gzip_) {
        throw std::bad_alloc();
    }
}

std::span<const std::byte> ChunkCompressor::compress(const PackedGame& game) {
    game.unpack(chunk_);
    stored_.resize(std::max(stored_.size(), libdeflate_gzip_compress_bound(gzip_.get(), chunk_.size())));
    return {stored_.data(), libdeflate_gzip_compress(gzip_.get(), chunk_.data(), chunk_.size(),
                                                     stored_.data(), stored_.size())};
}

}  // namespace plyline::leela
