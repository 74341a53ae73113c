#include "kernels/sparse_matrix.h"

#include <algorithm>
#include <stdexcept>

#include "core/bytes.h"
#include "kernels/product_kernels.h"

namespace plyline::kernels {

void SparseMatrix::assign(const MatrixView& source) {
    if (source.precision != Precision::float32 || source.columns % kScannedColumns != 0 ||
        source.columns > size_t{UINT16_MAX} + 1) {
        throw std::invalid_argument("a sparse matrix cannot be made of this shape or precision");
    }
    rows_ = source.rows;
    width_ = source.columns;
    const size_t bands = divide_up(rows_, kBandRows);
    starts_.assign(bands + 1, 0);
    columns_.resize(std::max(columns_.size(), bands * width_));
    values_.resize(columns_.size() * kBandRows);
    product_kernels().drop_zeros(source, {starts_.data(), columns_.data(), values_.data()});
}

double SparseMatrix::density() const {
    return starts_.back() / static_cast<double>((starts_.size() - 1) * width_);
}

}  // namespace plyline::kernels
