// Row-major matrices of float32, bfloat16 or int16, as the products take them.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "core/page_buffer.h"

namespace plyline::kernels {

// Only a product's factors can be int16. Each row of the left one, and each column of the right, is then
// scaled to a length just below 2^15. So no sum can overflow, and a typical value of 512 keeps 11 bits.
enum class Precision { float32, bfloat16, int16 };

constexpr size_t element_bytes(Precision precision) {
    return precision == Precision::float32 ? 4 : 2;
}

constexpr std::string_view name_of(Precision precision) {
    return std::array{"float32", "bfloat16", "int16"}.at(static_cast<size_t>(precision));
}

// Owns nothing. A function says which of its views it writes to.
struct MatrixView {
    std::byte* data = nullptr;
    Precision precision = Precision::float32;
    size_t rows = 0;
    size_t columns = 0;
    // Elements from one row to the next. The rows of a view that is only read may overlap.
    size_t stride = 0;
    float* units = nullptr;  // In int16, what 1 stands for in each row.

    std::byte* at(size_t row, size_t column) const {
        return data + (row * stride + column) * element_bytes(precision);
    }

    // For float32 only.
    float* floats(size_t row) const { return reinterpret_cast<float*>(data) + row * stride; }

    MatrixView row_range(size_t first, size_t count) const {
        return {at(first, 0), precision, count, columns, stride, units ? units + first : nullptr};
    }

    // To be read only, and not in int16.
    MatrixView repeated_row(size_t row, size_t count) const {
        return {at(row, 0), precision, count, columns, 0};
    }

    MatrixView column_range(size_t first, size_t count) const {
        return {at(0, first), precision, rows, count, stride, units};
    }
};

inline MatrixView view_of(const float* values, size_t rows, size_t columns) {
    return {reinterpret_cast<std::byte*>(const_cast<float*>(values)), Precision::float32, rows, columns,
            columns};
}

// Starts as zeros.
class Matrix {
public:
    Matrix() = default;
    Matrix(size_t rows, size_t columns, Precision precision)
        : bytes_(rows * columns * element_bytes(precision)),
          units_(precision == Precision::int16 ? rows : 0),
          view_{bytes_.data(), precision, rows, columns, columns, units_.data()} {}

    MatrixView view() const { return view_; }
    MatrixView top(size_t rows) const { return view_.row_range(0, rows); }

private:
    PageBuffer<std::byte> bytes_;
    PageBuffer<float> units_;
    MatrixView view_;
};

}  // namespace plyline::kernels
