#include "kernels/product.h"

#include <algorithm>
#include <array>
#include <stdexcept>

#include "core/bytes.h"
#include "core/instruction_set.h"
#include "kernels/product_kernels.h"
#include "kernels/streamed_product.h"

namespace plyline::kernels {
namespace {

constexpr size_t kWordBytes = sizeof(uint32_t);

// So much of the left factor passes each panel in turn: a quarter of a 1 MiB L2.
constexpr size_t kBlockBytes = size_t{256} * 1024;
// A multiple of the height of every instruction set's tile.
constexpr size_t kBlockRowMultiple = 24;

void require(bool fits) {
    if (!fits) {
        throw std::invalid_argument("the shapes or precisions of a matrix product do not fit");
    }
}

void require_result(const MatrixView& out, const Finish& finish, size_t rows, size_t columns) {
    require(out.rows == rows && out.columns == columns && columns % kPanelColumns == 0);
    for (const MatrixView* view : {&finish.addend, &finish.mask}) {
        require(view->data == nullptr || (view->rows == rows && view->columns == columns));
    }
}

void multiply_block(const MatrixView& left, const PackedMatrix& right, const MatrixView& out,
                    const Finish& finish, size_t first_row, size_t most_rows) {
    const ProductKernels& kernels = product_kernels();
    const LeftWords words = {left.at(first_row, 0), left.stride * element_bytes(left.precision), kWordBytes,
                             left.row_range(first_row, 0).units};
    const size_t rows = std::min(most_rows, left.rows - first_row);
    for (size_t column = 0; column < out.columns; column += kPanelColumns) {
        kernels.multiply_panel({words, right.panel(column / kPanelColumns), right.lines(), left.precision,
                                first_row, rows, column, nullptr, right.units()},
                               out, finish);
    }
}

// The rows of the result that come from one panel of `left`.
void multiply_transposed_panel(const PackedMatrix& left, const PackedMatrix& right, const MatrixView& out,
                               const Finish& finish, size_t panel) {
    const ProductKernels& kernels = product_kernels();
    const LeftWords words = {reinterpret_cast<const std::byte*>(left.panel(panel)), kWordBytes,
                             kPanelColumns * kWordBytes, left.units() + panel * kPanelColumns};
    for (size_t column = 0; column < out.columns; column += kPanelColumns) {
        kernels.multiply_panel({words, right.panel(column / kPanelColumns), right.lines(), left.precision(),
                                panel * kPanelColumns, kPanelColumns, column, nullptr, right.units()},
                               out, finish);
    }
}

}  // namespace

Precision fastest_precision() {
    return product_kernels().fastest;
}

std::string_view instruction_set() {
    return instruction_set_name(product_kernels().target);
}

void PackedMatrix::reshape(size_t rows, size_t columns, Precision precision) {
    require(columns % kPanelColumns == 0);
    precision_ = precision;
    rows_ = rows;
    columns_ = columns;
    units_.resize(columns);
    if (words_.size() < lines() * columns) {
        words_ = PageBuffer<uint32_t>(lines() * columns);
    }
}

void PackedMatrix::pack(const MatrixView& source, Precision precision) {
    reshape(source.rows, source.columns, precision);
    product_kernels().pack(source, precision, words_.data(), units_.data());
}

// Neighbours in a row of the source share a word, so a panel's rows are converted and then their words
// transposed.
void PackedMatrix::pack_transposed(const MatrixView& source, Precision precision) {
    constexpr size_t kPaddingWords =
        16;  // At a power of two apart, the rows would compete for a few cache sets.
    require(source.columns % kPanelColumns == 0);
    reshape(source.columns, source.rows, precision);
    const size_t row_words = lines() + kPaddingWords;
    panel_rows_.resize(kPanelColumns * row_words);
    const uint32_t* converted = panel_rows_.data();
    uint32_t* word = words_.data();
    for (size_t row = 0; row < source.rows; row += kPanelColumns) {
        convert(source.row_range(row, kPanelColumns),
                {reinterpret_cast<std::byte*>(panel_rows_.data()), precision, kPanelColumns, source.columns,
                 row_words * kWordBytes / element_bytes(precision), &units_[row]});
        for (size_t line = 0, end = lines(); line < end; ++line) {
#pragma GCC unroll 32
            for (size_t index = 0; index < kPanelColumns; ++index) {
                *word++ = converted[index * row_words + line];
            }
        }
    }
}

void multiply(const MatrixView& left, const PackedMatrix& right, const MatrixView& out,
              const Finish& finish) {
    const size_t row_bytes = left.columns * element_bytes(left.precision);
    require(left.precision == right.precision() && left.columns == right.rows());
    require(row_bytes > 0 && row_bytes % kWordBytes == 0);
    require_result(out, finish, left.rows, right.columns());
    const size_t block_rows = round_up(divide_up(kBlockBytes, row_bytes), kBlockRowMultiple);
    for (size_t row = 0; row < left.rows; row += block_rows) {
        multiply_block(left, right, out, finish, row, block_rows);
    }
}

void multiply_streamed(const MatrixView& left, const PackedMatrix& right, size_t first_column,
                       const MatrixView& out, const Finish& finish) {
    require(left.precision == Precision::float32 && right.precision() == Precision::float32);
    require(left.columns == right.rows() && first_column % kPanelColumns == 0);
    require(first_column + out.columns <= right.columns());
    require_result(out, finish, left.rows, out.columns);
    const ProductKernels& kernels = product_kernels();
    const LeftWords words = {left.data, left.stride * kWordBytes, kWordBytes};
    const size_t last_panel = right.columns() / kPanelColumns - 1;
    for (size_t column = 0; column < out.columns; column += kPanelColumns) {
        const size_t panel = (first_column + column) / kPanelColumns;
        kernels.multiply_panel({words, right.panel(panel), right.lines(), left.precision, 0, left.rows,
                                column, right.panel(std::min(panel + 1, last_panel))},
                               out, finish);
    }
}

void multiply_transposed(const PackedMatrix& left, const PackedMatrix& right, const MatrixView& out,
                         const Finish& finish) {
    require(left.precision() == right.precision() && left.rows() == right.rows());
    require_result(out, finish, left.columns(), right.columns());
    for (size_t panel = 0; panel < left.columns() / kPanelColumns; ++panel) {
        multiply_transposed_panel(left, right, out, finish, panel);
    }
}

void multiply(const OnesView& left, const MatrixView& right, const MatrixView& out, const Finish& finish) {
    require(right.precision == Precision::float32 && right.columns % kSparseColumns == 0);
    require_result(out, finish, left.rows(), right.columns);
    product_kernels().multiply_ones(left, right, out, finish);
}

void multiply(const SparseMatrix& left, const PackedMatrix& right, const MatrixView& out,
              const Finish& finish) {
    require(right.precision() == left.precision() && left.columns() == right.rows());
    require_result(out, finish, left.rows(), right.columns());
    product_kernels().multiply_sparse(left, right, out, finish);
}

void convert(const MatrixView& source, const MatrixView& out, const Finish& finish) {
    require_result(out, finish, source.rows, source.columns);
    require(source.precision != Precision::int16);
    product_kernels().convert(source, out, finish);
}

void add_column_sums(const MatrixView& source, float* sums) {
    require(source.columns % kPanelColumns == 0);
    product_kernels().add_column_sums(source, sums);
}

}  // namespace plyline::kernels
