// A keyed shuffle that is computed rather than stored, so it takes little memory and can start anywhere.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#include "core/random.h"

namespace plyline::data {

// A Feistel network on a nearly square grid that just covers the numbers. In each round, every row has its
// columns swapped at random, and then every column is rotated at random.
class Permutation {
public:
    Permutation() = default;

    // Of the numbers below `size`, which is below 2^32.
    Permutation(uint64_t size, uint64_t key)
        : size_(size),
          column_bits_(static_cast<unsigned>(std::bit_width(size)) / 2),
          row_swaps_((size >> column_bits_) + 1),
          column_turns_(size_t{1} << column_bits_) {
        Random random(key);
        for (size_t round = 0; round < kRounds; ++round) {
            for (Steps& swaps : row_swaps_) {
                swaps[round] = static_cast<uint32_t>(random.below(column_turns_.size()));
            }
            for (Steps& turns : column_turns_) {
                turns[round] = static_cast<uint32_t>(random.below(row_swaps_.size()));
            }
        }
    }

    uint64_t operator()(uint64_t number) const {
        // The few cells beyond the last number are passed through.
        do {
            number = shuffle_grid(number);
        } while (number >= size_);
        return number;
    }

private:
    static constexpr size_t kRounds = 2;
    using Steps = std::array<uint32_t, kRounds>;

    uint64_t shuffle_grid(uint64_t cell) const {
        uint64_t row = cell >> column_bits_;
        uint64_t column = cell & (column_turns_.size() - 1);
        for (size_t round = 0; round < kRounds; ++round) {
            column ^= row_swaps_[row][round];
            row += column_turns_[column][round];
            row = std::min(row, row - row_swaps_.size());  // Wraps round without a branch.
        }
        return row << column_bits_ | column;
    }

    uint64_t size_ = 0;
    unsigned column_bits_ = 0;
    std::vector<Steps> row_swaps_;
    std::vector<Steps> column_turns_;
};

}  // namespace plyline::data
