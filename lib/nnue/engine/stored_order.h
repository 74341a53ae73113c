// Where a tensor's numbers lie in a file that a FileLayout describes.
#pragma once

#include <array>
#include <vector>

#include "nnue/description/shape.h"

namespace plyline::nnue {

class StoredOrder {
public:
    StoredOrder(const Shape& shape, const StoredTensor& tensor);

    size_t size() const;

    // Calls visit(index) in the file's order, with each number's index in the order beside its Role.
    template <typename Visit>
    void for_each(const Visit& visit) const {
        if (rows_.empty()) {
            walk(0, first_, visit);
        } else {
            walk(0, 0,
                 [&](size_t index) { visit(first_ + rows_[index / width_] * width_ + index % width_); });
        }
    }

private:
    struct Loop {
        size_t count;
        size_t stride;
    };

    // For a tensor of the first layer. Returns their number.
    size_t choose_rows(const FeatureSet& features, const StoredTensor& tensor);

    template <typename Visit>
    void walk(size_t depth, size_t start, const Visit& visit) const {
        const auto [count, stride] = loops_[depth];
        const bool is_innermost = depth + 1 == loops_.size();
        for (size_t step = 0; step < count; ++step) {
            is_innermost ? visit(start + step * stride) : walk(depth + 1, start + step * stride, visit);
        }
    }

    std::vector<Loop> loops_;
    size_t first_ = 0;
    size_t width_ = 0;
    std::vector<uint32_t> rows_;  // Empty, unless the file numbers them in another way.
};

}  // namespace plyline::nnue
