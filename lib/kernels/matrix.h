// Row-major matrices of float32 or bfloat16, as the products take them.
#pragma once

#include <cstddef>
#include <string_view>

#include "core/page_buffer.h"

namespace plyline::kernels {

enum class Precision { float32, bfloat16 };

constexpr size_t element_bytes(Precision precision) {
    return precision == Precision::float32 ? 4 : 2;
}

constexpr std::string_view name_of(Precision precision) {
    return precision == Precision::float32 ? "float32" : "bfloat16";
}

// Owns nothing. A function says which of its views it writes to.
struct MatrixView {
    std::byte* data = nullptr;
    Precision precision = Precision::float32;
    size_t rows = 0;
    size_t columns = 0;
    // Elements from one row to the next. The rows of a view that is only read may overlap.
    size_t stride = 0;

    std::byte* at(size_t row, size_t column) const {
        return data + (row * stride + column) * element_bytes(precision);
    }

    // For float32 only.
    float* floats(size_t row) const { return reinterpret_cast<float*>(data) + row * stride; }

    MatrixView row_range(size_t first, size_t count) const {
        return {at(first, 0), precision, count, columns, stride};
    }

    // To be read only.
    MatrixView repeated_row(size_t row, size_t count) const {
        return {at(row, 0), precision, count, columns, 0};
    }

    MatrixView column_range(size_t first, size_t count) const {
        return {at(0, first), precision, rows, count, stride};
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
          view_{bytes_.data(), precision, rows, columns, columns} {}

    MatrixView view() const { return view_; }
    MatrixView top(size_t rows) const { return view_.row_range(0, rows); }

private:
    PageBuffer<std::byte> bytes_;
    MatrixView view_;
};

}  // namespace plyline::kernels
