// 3x3 convolutions of boards and their gradients by Winograd's F(4x4, 3x3), in a quarter of the
// multiplications. It works in float32: the transforms would magnify bfloat16's rounding too much.
//
// A lane takes a few samples at a time to 36 matrices, one for each point, with a row for each tile. Each is
// multiplied by that point's weights while both are in L2. One object serves all the layers in turn.
#pragma once

#include <array>
#include <vector>

#include "leela/tuned/flat_weights.h"
#include "leela/tuned/team.h"
#include "leela/tuned/winograd_points.h"

namespace plyline::leela {

class Winograd {
public:
    explicit Winograd(Team& team);

    void forward(const LaidTensor& kernel, const BoardSource& input, const BoardSink& output);

    // Adds to the kernel's gradient. `input_gradient` may be empty.
    void backward(const LaidTensor& kernel, const BoardSource& input, const BoardSource& output_gradient,
                  const BoardSink& input_gradient);

private:
    struct Scratch {
        WinogradPoints inputs;
        WinogradPoints outputs;
        WinogradPoints kernel_gradient;
        PageBuffer<float> waste;  // What lies around a board, when it is written.
    };

    void pack_kernel(const LaidTensor& kernel, bool is_transposed);
    void load_inputs(const BoardSource& input, size_t first, size_t count, const Lane& lane, size_t channels);
    void backward_group(const LaidTensor& kernel, size_t first, size_t count, const BoardSink& input_gradient,
                        Lane& lane);

    Team& team_;
    WinogradPoints kernel_points_;
    std::array<kernels::PackedMatrix, kPoints> packed_;
    std::vector<Scratch> scratch_;
};

}  // namespace plyline::leela
