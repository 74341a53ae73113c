// A keyed shuffle that is computed rather than stored, so it takes no memory and can start anywhere.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "core/random.h"

namespace plyline::data {

// A Feistel network on the rows and columns of a nearly square grid that just covers the numbers.
class Permutation {
public:
    Permutation() = default;

    // Of the numbers below `size`, which is at most 2^32.
    Permutation(uint64_t size, uint64_t key)
        : size_(size),
          column_bits_(static_cast<unsigned>(std::bit_width(size)) / 2),
          rows_((size >> column_bits_) + 1) {
        Random random(key);
        for (uint64_t& round_key : round_keys_) {
            round_key = random.next();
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
    // Below 2^32.
    static uint64_t round_hash(uint64_t value, uint64_t key) {
        const uint64_t product = (value ^ key) * kGoldenStep;
        return ((product ^ (product >> 32)) * kGoldenStep) >> 32;
    }

    uint64_t shuffle_grid(uint64_t cell) const {
        uint64_t row = cell >> column_bits_;
        uint64_t column = cell - (row << column_bits_);
        for (size_t round = 0; round < round_keys_.size(); round += 2) {
            column ^= round_hash(row, round_keys_[round]) >> (32 - column_bits_);
            row += (round_hash(column, round_keys_[round + 1]) * rows_) >> 32;
            row -= row >= rows_ ? rows_ : 0;
        }
        return (row << column_bits_) | column;
    }

    uint64_t size_ = 0;
    unsigned column_bits_ = 0;
    uint64_t rows_ = 1;
    std::array<uint64_t, 4> round_keys_ = {};
};

}  // namespace plyline::data
