// A block of rows between two layers, which enters a product in whichever form is fastest.
#pragma once

#include <vector>

#include "kernels/sparse_matrix.h"

namespace plyline::douzero::tuned {

// A float32 matrix of zeros whose rows lie a cache line more than their length apart. At a power of two, the
// rows of a strip would compete for a few cache sets.
class PaddedMatrix {
public:
    PaddedMatrix(size_t rows, size_t columns)
        : matrix_(rows, columns + kPadding, kernels::Precision::float32), columns_(columns) {}

    kernels::MatrixView view() const { return matrix_.view().column_range(0, columns_); }
    kernels::MatrixView top(size_t rows) const { return view().row_range(0, rows); }

private:
    static constexpr size_t kPadding = 16;

    kernels::Matrix matrix_;
    size_t columns_;
};

// One thread's room for the gradient of a kernel.
struct Scratch {
    std::vector<uint32_t> used_inputs;
    std::vector<uint32_t> used_outputs;
    std::vector<float> gathered;
    kernels::PackedMatrix left;
    kernels::PackedMatrix right;
    kernels::OnesMatrix transposed_ones;
};

// Whether it is worth looking for zeros. In a trained net, two in three rectified values are zero, and mostly
// at the same units.
enum class Zeros { few, many };

class Activations {
public:
    Activations(size_t most_rows, size_t columns, kernels::Precision precision, Zeros zeros);

    // Returns the rows to be written.
    kernels::MatrixView start(size_t rows);
    kernels::MatrixView view() const { return values_.top(rows_); }

    // out = this right.
    void multiply(const kernels::PackedMatrix& right, const kernels::MatrixView& out,
                  const kernels::Finish& finish = {});

    // The gradient of a kernel: sums += (this transposed) gradient.
    void add_products(const kernels::MatrixView& gradient, const kernels::MatrixView& sums,
                      Scratch& scratch) const;

private:
    kernels::Precision precision_;
    Zeros zeros_;
    size_t rows_ = 0;
    PaddedMatrix values_;
    kernels::Matrix narrow_;
    kernels::SparseMatrix sparse_;
};

// The gradient of the rows that ones add up: sums += (ones transposed) gradient.
void add_products(const kernels::OnesMatrix& ones, const kernels::MatrixView& gradient,
                  const kernels::MatrixView& sums, Scratch& scratch);

}  // namespace plyline::douzero::tuned
