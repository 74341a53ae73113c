#include "leela/tuned/winograd_points.h"

namespace plyline::leela {
namespace {

constexpr size_t kBoardSide = 8;
// Between two points' matrices, which would otherwise all start in one cache set.
constexpr size_t kPointGap = 16;

}  // namespace

Cells board_cells(const float* board, size_t channels, size_t tile, size_t side, float* outside) {
    const size_t border = (side - kTileSide) / 2;
    Cells cells = {};
    for (size_t row = 0; row < side; ++row) {
        for (size_t column = 0; column < side; ++column) {
            // Below zero these wrap round.
            const size_t rank = tile / 2 * kTileSide + row - border;
            const size_t file = tile % 2 * kTileSide + column - border;
            cells[row * side + column] =
                rank < kBoardSide && file < kBoardSide
                    ? const_cast<float*>(board) + (rank * kBoardSide + file) * channels
                    : outside;
        }
    }
    return cells;
}

Cells tap_cells(float* kernel, size_t inputs, size_t outputs, size_t input) {
    Cells cells = {};
    for (size_t tap = 0; tap < kKernelTaps; ++tap) {
        cells[tap] = kernel + (tap * inputs + input) * outputs;
    }
    return cells;
}

WinogradPoints::WinogradPoints(size_t most_rows, size_t most_columns)
    : values_(kPoints * (most_rows * most_columns + kPointGap)), zeros_(most_columns) {}

void WinogradPoints::reshape(size_t rows, size_t columns) {
    rows_ = rows;
    columns_ = columns;
}

kernels::MatrixView WinogradPoints::operator[](size_t point) const {
    return kernels::view_of(&values_[point * (rows_ * columns_ + kPointGap)], rows_, columns_);
}

Cells WinogradPoints::cells(size_t row) const {
    Cells cells;
    for (size_t point = 0; point < kPoints; ++point) {
        cells[point] = (*this)[point].floats(row);
    }
    return cells;
}

void WinogradPoints::write_board(size_t index, const float* board) {
    for (size_t tile = 0; tile < kTilesPerBoard; ++tile) {
        board_kernels().patch_to_points(board_cells(board, columns_, tile, kPatchSide, zeros_.data()),
                                        cells(index * kTilesPerBoard + tile), columns_);
    }
}

void WinogradPoints::read_board(size_t index, float* board) const {
    for (size_t tile = 0; tile < kTilesPerBoard; ++tile) {
        board_kernels().points_to_tile(cells(index * kTilesPerBoard + tile),
                                       board_cells(board, columns_, tile, kTileSide, nullptr), columns_);
    }
}

}  // namespace plyline::leela
