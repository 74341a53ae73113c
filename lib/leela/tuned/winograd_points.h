// Boards in the form in which Winograd's F(4x4, 3x3) multiplies them: 36 matrices, one for each point, with a
// row for each tile of each board and a column for each channel.
#pragma once

#include "kernels/matrix.h"
#include "leela/tuned/board_kernels.h"

namespace plyline::leela {

inline constexpr size_t kTilesPerBoard = 4;
inline constexpr size_t kKernelTaps = 9;

// A tile, or with a `side` of kPatchSide the patch around it.
Cells board_cells(const float* board, size_t channels, size_t tile, size_t side, float* outside);

// Of a kernel that is laid out as [tap][input][output], from this input on.
Cells tap_cells(float* kernel, size_t inputs, size_t outputs, size_t input);

class WinogradPoints {
public:
    WinogradPoints(size_t most_rows, size_t most_columns);

    void reshape(size_t rows, size_t columns);
    kernels::MatrixView operator[](size_t point) const;
    Cells cells(size_t row) const;

    // The board of this number as a convolution's input, and as its output. Threads may do different boards.
    void write_board(size_t index, const float* board);
    void read_board(size_t index, float* board) const;

private:
    PageBuffer<float> values_;
    PageBuffer<float> zeros_;  // What lies around a board.
    size_t rows_ = 0;
    size_t columns_ = 0;
};

}  // namespace plyline::leela
