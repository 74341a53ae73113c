// A matrix without its zeros, such as the output of a rectified layer, and its product with a packed one.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/product.h"

namespace plyline::kernels {

inline constexpr size_t kBandRows = 6;

// Rows are kept in bands, each with the columns in which any of its rows is not zero. A band's rows share
// each load of the right factor, as in a dense product, so this pays where neighbouring rows have their zeros
// in the same places. It keeps its memory when assigned again.
class SparseMatrix {
public:
    // A step of the product takes one column in float32. In 16 bits it takes an even and an odd one, since
    // those are the halves of a packed word.
    struct Band {
        std::span<const uint16_t> lines;  // Of the right factor, one for each column.
        const uint32_t* words;            // For each step, one a row. Rows below the matrix repeat its last.
    };

    // `source` has a multiple of 64 columns, at most 65,536.
    void assign(const MatrixView& source);

    Precision precision() const { return precision_; }
    size_t rows() const { return rows_; }
    size_t columns() const { return width_; }

    // In int16, by row.
    const float* units() const { return units_.data(); }

    // The share of all elements that is kept.
    double density() const;

    Band band(size_t index) const {
        return {{lines_.data() + starts_[index] * step_columns(),
                 lines_.data() + starts_[index + 1] * step_columns()},
                words_.data() + starts_[index] * kBandRows};
    }

private:
    size_t step_columns() const { return sizeof(uint32_t) / element_bytes(precision_); }

    Precision precision_ = Precision::float32;
    size_t rows_ = 0;
    size_t width_ = 0;
    std::vector<uint32_t> starts_;  // In steps.
    std::vector<uint16_t> lines_;
    std::vector<uint32_t> words_;
    std::vector<float> units_;
};

// out = left right. The factors have one precision, and `right` is finite. The result is that of the dense
// product, except that in bfloat16 the terms are added in another order.
void multiply(const SparseMatrix& left, const PackedMatrix& right, const MatrixView& out,
              const Finish& finish = {});

}  // namespace plyline::kernels
