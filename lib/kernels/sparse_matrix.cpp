#include "kernels/sparse_matrix.h"

#include <algorithm>
#include <stdexcept>

#include "core/bytes.h"
#include "kernels/product_kernels.h"

namespace plyline::kernels {

void SparseMatrix::assign(const MatrixView& source) {
    if (source.columns % kScannedColumns != 0 || source.columns > size_t{UINT16_MAX} + 1) {
        throw std::invalid_argument("a sparse matrix cannot be made of this shape");
    }
    precision_ = source.precision;
    rows_ = source.rows;
    width_ = source.columns;
    const size_t bands = divide_up(rows_, kBandRows);
    starts_.assign(bands + 1, 0);
    lines_.resize(std::max(lines_.size(), bands * width_));
    words_.resize(lines_.size() * kBandRows);
    units_.assign(source.units, source.units + (precision_ == Precision::int16 ? rows_ : 0));
    product_kernels().drop_zeros(source, {starts_.data(), lines_.data(), words_.data()});
}

double SparseMatrix::density() const {
    return static_cast<double>(starts_.back() * step_columns()) /
           static_cast<double>((starts_.size() - 1) * width_);
}

}  // namespace plyline::kernels
