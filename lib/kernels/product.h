// Matrix products for dense layers on the CPU, in float32, bfloat16 or int16, always summed in 32 bits.
//
// For a layer y = x W with W stored as inputs x outputs, and d the gradient at y:
//     forward           multiply(x, W packed, y, {.bias = b, .rectifies = true})
//     gradient at x     multiply(d, W packed transposed, dx, {.mask = x})
//     gradient of W     multiply_transposed(x packed, d packed, dW, {.addend = dW})
//
// They are fastest on blocks of a few hundred rows, which stay in L2 from one layer to the next. No row's
// result depends on the rows beside it. Shapes that do not fit throw std::invalid_argument.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/matrix.h"
#include "kernels/ones_matrix.h"

namespace plyline::kernels {

// The columns of a result, and of anything packed, are a multiple of this.
inline constexpr size_t kPanelColumns = 32;

// bfloat16 if the CPU has an instruction for it, or else int16 if it has one for that. Both work without, but
// are then slower than float32.
Precision fastest_precision();
std::string_view instruction_set();

// Panels of kPanelColumns columns, each a run of lines of one 32-bit word a column. A word is a float32, or
// the 16-bit values of two neighbouring rows. Packing again reuses the memory.
class PackedMatrix {
public:
    // `source` is float32 or bfloat16.
    void pack(const MatrixView& source, Precision precision);
    // Both sides of `source` are multiples of kPanelColumns.
    void pack_transposed(const MatrixView& source, Precision precision);

    Precision precision() const { return precision_; }
    size_t rows() const { return rows_; }
    size_t columns() const { return columns_; }
    size_t lines() const { return precision_ == Precision::float32 ? rows_ : (rows_ + 1) / 2; }
    const uint32_t* panel(size_t index) const { return words_.data() + index * lines() * kPanelColumns; }
    // In int16, what 1 stands for in each column.
    const float* units() const { return units_.data(); }

private:
    void reshape(size_t rows, size_t columns, Precision precision);

    PageBuffer<uint32_t> words_;
    std::vector<float> units_;
    std::vector<uint32_t> panel_rows_;  // Room for pack_transposed().
    Precision precision_ = Precision::float32;
    size_t rows_ = 0;
    size_t columns_ = 0;
};

// What happens to each sum before it is stored, in this order. The views have the result's shape and either
// precision, and may be the result itself.
struct Finish {
    const float* bias = nullptr;  // One for each column.
    MatrixView addend;
    bool rectifies = false;  // Negative sums become 0.
    MatrixView mask;         // Sums become 0 where this is not positive.
};

// out = left right. The factors have one precision, and `out` is float32 or bfloat16. In 16 bits, the columns
// of `left` are an even number.
void multiply(const MatrixView& left, const PackedMatrix& right, const MatrixView& out,
              const Finish& finish = {});

// out = (left transposed) right.
void multiply_transposed(const PackedMatrix& left, const PackedMatrix& right, const MatrixView& out,
                         const Finish& finish = {});

// out = left right, by adding up rows of `right`, which is float32. Its columns are a multiple of 128.
void multiply(const OnesView& left, const MatrixView& right, const MatrixView& out,
              const Finish& finish = {});

// Copies from float32 or bfloat16 to any precision, rounding to nearest. For int16 there is no `finish`.
void convert(const MatrixView& source, const MatrixView& out, const Finish& finish = {});

// Adds each column's sum to its place in `sums`: the gradient of a bias.
void add_column_sums(const MatrixView& source, float* sums);

}  // namespace plyline::kernels
