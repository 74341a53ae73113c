// The inner loops of product.h, compiled for each instruction set. They check nothing.
#pragma once

#include "kernels/product.h"
#include "kernels/sparse_matrix.h"

namespace plyline::kernels {

// The sparse product sums this many columns at a time.
inline constexpr size_t kSparseColumns = 128;

// Zeros are looked for in this many columns at a time.
inline constexpr size_t kScannedColumns = 64;

// Room for a SparseMatrix.
struct SparseArrays {
    uint32_t* starts;
    uint16_t* lines;
    uint32_t* words;
};

// A left factor as 32-bit words: that of row r and line k is row_bytes r + line_bytes k from the first.
struct LeftWords {
    const std::byte* first = nullptr;
    size_t row_bytes = 0;
    size_t line_bytes = 0;
    const float* units = nullptr;  // In int16, by row.
};

// The part of a result that one panel of the right factor gives for some rows of the left.
struct PanelProduct {
    LeftWords left;
    const uint32_t* panel = nullptr;
    size_t lines = 0;
    Precision precision = Precision::float32;
    size_t first_row = 0;
    size_t rows = 0;
    size_t first_column = 0;
    const uint32_t* next_panel = nullptr;  // To be fetched from memory meanwhile. Only in float32.
    const float* column_units = nullptr;   // In int16, of the whole right factor.
};

struct ProductKernels {
    const char* target;  // Highway's name for the instruction set.
    Precision fastest;
    void (*pack)(const MatrixView& source, Precision precision, uint32_t* words, float* units);
    void (*multiply_panel)(const PanelProduct& product, const MatrixView& out, const Finish& finish);
    void (*multiply_ones)(const OnesView& left, const MatrixView& right, const MatrixView& out,
                          const Finish& finish);
    void (*drop_zeros)(MatrixView source, SparseArrays arrays);
    void (*multiply_sparse)(const SparseMatrix& left, const PackedMatrix& right, const MatrixView& out,
                            const Finish& finish);
    void (*convert)(const MatrixView& source, const MatrixView& out, const Finish& finish);
    void (*add_column_sums)(const MatrixView& source, float* sums);
};

const ProductKernels& product_kernels();

}  // namespace plyline::kernels
