#include "douzero/tuned/activations.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/bytes.h"
#include "douzero/parameters.h"

namespace plyline::douzero::tuned {
namespace {

// If more than this share of the work would be left, the plain product is faster.
constexpr double kMostWorkLeft = 0.85;

// Those with a value other than zero.
void find_used_columns(const kernels::MatrixView& matrix, std::vector<uint32_t>& used) {
    std::array<uint32_t, kWidth> bits{};
    const size_t columns = matrix.columns;
    for (size_t row = 0; row < matrix.rows; ++row) {
        const float* values = matrix.floats(row);
        for (size_t column = 0; column < columns; ++column) {
            bits[column] |= std::bit_cast<uint32_t>(values[column]);
        }
    }
    used.clear();
    for (uint32_t column = 0; column < columns; ++column) {
        if (bits[column] != 0) {
            used.push_back(column);
        }
    }
}

kernels::MatrixView room_for(size_t rows, size_t columns, std::vector<float>& room) {
    room.resize(std::max(room.size(), rows * columns));
    return kernels::view_of(room.data(), rows, columns);
}

// With zeros up to a whole panel.
kernels::MatrixView gather(const kernels::MatrixView& matrix, std::span<const uint32_t> columns,
                           std::vector<float>& room) {
    const kernels::MatrixView out =
        room_for(matrix.rows, round_up(columns.size(), kernels::kPanelColumns), room);
    for (size_t row = 0; row < matrix.rows; ++row) {
        const float* values = matrix.floats(row);
        float* end = std::ranges::transform(columns, out.floats(row), [&](size_t column) {
                         return values[column];
                     }).out;
        std::fill(end, out.floats(row + 1), 0);
    }
    return out;
}

// Leaves out the units that are at zero in every row, on both sides. Does nothing if those are too few.
bool add_used_products(const kernels::MatrixView& inputs, const kernels::MatrixView& gradient,
                       const kernels::MatrixView& sums, kernels::Precision precision, Scratch& scratch) {
    find_used_columns(inputs, scratch.used_inputs);
    find_used_columns(gradient, scratch.used_outputs);
    const size_t work = scratch.used_inputs.size() * scratch.used_outputs.size();
    if (work == 0 ||
        static_cast<double>(work) > kMostWorkLeft * static_cast<double>(sums.rows * sums.columns)) {
        return work == 0;
    }
    scratch.left.pack(gather(inputs, scratch.used_inputs, scratch.gathered), precision);
    scratch.right.pack(gather(gradient, scratch.used_outputs, scratch.gathered), precision);
    const kernels::MatrixView products =
        room_for(scratch.left.columns(), scratch.right.columns(), scratch.gathered);
    kernels::multiply_transposed(scratch.left, scratch.right, products);
    for (size_t input = 0; input < scratch.used_inputs.size(); ++input) {
        const float* product = products.floats(input);
        float* row = sums.floats(scratch.used_inputs[input]);
        for (const size_t output : scratch.used_outputs) {
            row[output] += *product++;
        }
    }
    return true;
}

}  // namespace

Activations::Activations(size_t most_rows, size_t columns, kernels::Precision precision, Zeros zeros)
    : precision_(precision), zeros_(zeros), values_(most_rows, columns) {
    if (precision != kernels::Precision::float32) {
        narrow_ = kernels::Matrix(most_rows, columns, precision);
    }
}

kernels::MatrixView Activations::start(size_t rows) {
    rows_ = rows;
    return view();
}

void Activations::multiply(const kernels::PackedMatrix& right, const kernels::MatrixView& out,
                           const kernels::Finish& finish) {
    kernels::MatrixView left = view();
    if (precision_ != kernels::Precision::float32) {
        left = narrow_.top(rows_);
        kernels::convert(view(), left);
    }
    if (zeros_ == Zeros::many) {
        sparse_.assign(left);
        if (sparse_.density() < kMostWorkLeft) {
            kernels::multiply(sparse_, right, out, finish);
            return;
        }
    }
    kernels::multiply(left, right, out, finish);
}

void Activations::add_products(const kernels::MatrixView& gradient, const kernels::MatrixView& sums,
                               Scratch& scratch) const {
    if (zeros_ == Zeros::few || !add_used_products(view(), gradient, sums, precision_, scratch)) {
        scratch.left.pack(view(), precision_);
        scratch.right.pack(gradient, precision_);
        kernels::multiply_transposed(scratch.left, scratch.right, sums, {.addend = sums});
    }
}

void add_products(const kernels::OnesMatrix& ones, const kernels::MatrixView& gradient,
                  const kernels::MatrixView& sums, Scratch& scratch) {
    scratch.transposed_ones.assign_transposed(ones.view(), sums.rows);
    kernels::multiply(scratch.transposed_ones.view(), gradient, sums, {.addend = sums});
}

}  // namespace plyline::douzero::tuned
