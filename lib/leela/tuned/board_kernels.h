// The inner loops of the tuned back end, compiled for each instruction set. They check nothing.
//
// A board is 64 squares of `channels` floats each, and every count is a multiple of 32.
#pragma once

#include <array>
#include <cstddef>

namespace plyline::leela {

// Winograd's F(4x4, 3x3) turns a 3x3 convolution of a 4x4 tile into 36 products, one for each point.
inline constexpr size_t kTileSide = 4;
inline constexpr size_t kPatchSide = 6;  // A tile with its border.
inline constexpr size_t kPoints = kPatchSide * kPatchSide;

// The cells of a square, row by row, each a run of floats. A smaller square uses the first.
using Cells = std::array<float*, kPoints>;
using CellTransform = void (*)(const Cells& in, const Cells& out, size_t count);

// out = scale in + shift + other_scale other, with one factor for each channel.
struct Blend {
    const float* in = nullptr;
    const float* scale = nullptr;
    const float* shift = nullptr;
    const float* other = nullptr;        // Null for none.
    const float* other_scale = nullptr;  // Null for 1.
    bool rectifies = false;
};

struct BoardKernels {
    CellTransform patch_to_points;
    CellTransform kernel_to_points;
    CellTransform points_to_tile;
    // Their transposes, for gradients. The first two add to their output.
    CellTransform add_points_to_patch;
    CellTransform add_points_to_kernel;
    CellTransform tile_to_points;

    // Here and below, `out` may be one of the inputs.
    void (*blend)(const Blend& blend, size_t channels, float* out);
    // Passes the gradient where a ReLU's output is positive.
    void (*pass_gradient)(const float* gradient, const float* output, size_t channels, float* out);
    // Writes each channel's sum of `left`, and after those its sum of `left` times `right`.
    void (*sum_channels)(const float* left, const float* right, size_t channels, float* sums);
};

const BoardKernels& board_kernels();

}  // namespace plyline::leela
