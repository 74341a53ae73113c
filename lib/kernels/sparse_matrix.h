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
    struct Band {
        std::span<const uint16_t> columns;
        const float* values;  // For each of those, one a row. Rows below the matrix repeat its last.
    };

    // `source` is float32, and has a multiple of 64 columns, at most 65,536.
    void assign(const MatrixView& source);

    size_t rows() const { return rows_; }
    size_t columns() const { return width_; }

    // The share of all elements that is kept.
    double density() const;

    Band band(size_t index) const {
        return {{columns_.data() + starts_[index], columns_.data() + starts_[index + 1]},
                values_.data() + starts_[index] * kBandRows};
    }

private:
    size_t rows_ = 0;
    size_t width_ = 0;
    std::vector<uint32_t> starts_;
    std::vector<uint16_t> columns_;
    std::vector<float> values_;
};

// out = left right, with the same result as the dense product. `right` is float32 and finite.
void multiply(const SparseMatrix& left, const PackedMatrix& right, const MatrixView& out,
              const Finish& finish = {});

}  // namespace plyline::kernels
