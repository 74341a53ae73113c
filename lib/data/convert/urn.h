// Balls of numbered kinds, drawn without replacement in time that grows with the logarithm of the kinds.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace plyline::data {

// A Fenwick tree: entry n - 1 is the sum of the last lowest_bit(n) counts up to its own.
class Urn {
public:
    Urn() = default;
    explicit Urn(std::vector<uint64_t> counts) : sums_(std::move(counts)) {
        for (size_t number = 1; number <= sums_.size(); ++number) {
            if (const size_t parent = number + (number & -number); parent <= sums_.size()) {
                sums_[parent - 1] += sums_[number - 1];
            }
        }
    }

    // Removes the ball with `place` others before it, in the order of the kinds, and returns its kind.
    size_t take(uint64_t place) {
        size_t kind = 0;
        for (size_t step = std::bit_floor(sums_.size()); step > 0; step /= 2) {
            if (kind + step > sums_.size()) {
                continue;
            }
            if (uint64_t& sum = sums_[kind + step - 1]; place < sum) {
                --sum;
            } else {
                place -= sum;
                kind += step;
            }
        }
        return kind;
    }

private:
    std::vector<uint64_t> sums_;
};

}  // namespace plyline::data
