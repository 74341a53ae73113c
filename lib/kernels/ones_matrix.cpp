#include "kernels/ones_matrix.h"

#include <numeric>

namespace plyline::kernels {

// A counting sort. Column c is counted two places up, so that placing its ones moves the entry one place up
// from the start of its row to the start of the next.
void OnesMatrix::assign_transposed(const OnesView& source, size_t columns) {
    starts_.assign(columns + 2, 0);
    for (uint32_t one = source.starts.front(); one < source.starts.back(); ++one) {
        ++starts_[source.columns[one] + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    columns_.resize(starts_.back());
    for (size_t row = 0; row < source.rows(); ++row) {
        for (const uint16_t column : source.row(row)) {
            columns_[starts_[column + 1]++] = static_cast<uint16_t>(row);
        }
    }
    starts_.pop_back();
}

}  // namespace plyline::kernels
