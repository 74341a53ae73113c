// How the tuned back end lays out a net: cut into tiles of columns, so that one bucket's tile fits in L2.
#pragma once

#include <cstddef>

#include "nnue/description/shape.h"
#include "nnue/parameters.h"

namespace plyline::nnue::tuned {

// Floats in a cache line, which is also the widest vector. Rows are padded to a multiple of it with zeros,
// whose gradient is zero too.
inline constexpr size_t kLine = 16;

// 768 rows of this many floats are 384 KiB. A pairwise tile holds 64 columns and then their 64 partners.
inline constexpr size_t kTileWidth = 128;
inline constexpr size_t kHalfTile = kTileWidth / 2;

// Work on a tile's rows alone is shared out in bands of this many.
inline constexpr size_t kBandRows = 512;

// A dense layer as a set of small matrices. The first layer has one for each stack, side and tile, in that
// order; a later one has one for each stack.
struct MatrixSet {
    size_t per_stack = 1;
    size_t outputs = 0;
    size_t padded_outputs = 0;
    size_t padded_inputs = 0;

    size_t matrix_size() const { return outputs * padded_inputs; }             // [output][padded input]
    size_t transposed_size() const { return padded_inputs * padded_outputs; }  // [input][padded output]
    // [pair of outputs][padded input]
    size_t paired_size() const { return (outputs + 1) / 2 * padded_inputs; }
};

size_t tile_count(const Shape& shape);
MatrixSet matrix_set(const Shape& shape, size_t layer);

inline size_t activated_tile_width(const Shape& shape) {
    return shape.activation.is_pairwise() ? kHalfTile : kTileWidth;
}

// The transformer's tensors are [tile][row][kTileWidth]. The shape must outlive it.
train::Layout tiled_layout(const Shape& shape, const Parameter& parameter);

}  // namespace plyline::nnue::tuned
