// A product whose right factor is too large for the caches, as a net's weights are when they serve few rows.
#pragma once

#include "kernels/product.h"

namespace plyline::kernels {

// out = left times the columns of `right` from `first_column` on, in float32 and with the sums of multiply().
// Each panel is fetched while the one before it is used, so successive calls should move on through `right`.
void multiply_streamed(const MatrixView& left, const PackedMatrix& right, size_t first_column,
                       const MatrixView& out, const Finish& finish = {});

}  // namespace plyline::kernels
