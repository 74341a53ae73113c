// The element-wise part of an LSTM's step, forward and back, for many rows at once.
#pragma once

#include "kernels/matrix.h"

namespace plyline::douzero::tuned {

// All are float32. `gates` has kGates columns and the others kCells.
struct CellStep {
    kernels::MatrixView gates;
    kernels::MatrixView earlier_memory;
    kernels::MatrixView memory;
    kernels::MatrixView output;
};

// Activates the gates in place, and writes the memory and the output.
void cell_forward(const CellStep& step);

// Replaces the gates by the gradient at their sums, and the gradient at the memory by that at the earlier
// one.
void cell_backward(const CellStep& step, const kernels::MatrixView& output_gradient,
                   const kernels::MatrixView& memory_gradient);

}  // namespace plyline::douzero::tuned
