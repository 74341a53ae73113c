#include "leela/tuned/winograd.h"

namespace plyline::leela {
namespace {

// Enough to pay for fetching the weights from L3, and a whole number of the products' tiles.
constexpr size_t kGroupSamples = 24;
constexpr size_t kKernelRowsAtOnce = 8;

template <typename Work>
void for_sample_groups(const Lane& lane, const Work& work) {
    for (size_t first = lane.first; first < lane.end; first += kGroupSamples) {
        work(first, std::min(kGroupSamples, lane.end - first));
    }
}

}  // namespace

Winograd::Winograd(Team& team) : team_(team), kernel_points_(team.widest(), team.widest()) {
    const size_t widest = team.widest();
    const size_t tiles = kGroupSamples * kTilesPerBoard;
    for (size_t lane = 0; lane < team.threads(); ++lane) {
        scratch_.push_back({WinogradPoints(tiles, widest), WinogradPoints(tiles, widest),
                            WinogradPoints(widest, widest), PageBuffer<float>(widest)});
    }
}

void Winograd::pack_kernel(const LaidTensor& kernel, bool is_transposed) {
    kernel_points_.reshape(kernel.inputs, kernel.outputs);
    team_.for_stretches(kernel.inputs, kKernelRowsAtOnce, [&](size_t input, size_t count) {
        board_kernels().kernel_to_points(tap_cells(kernel.values, kernel.inputs, kernel.outputs, input),
                                         kernel_points_.cells(input), count * kernel.outputs);
    });
    team_.pool().run(kPoints, [&](size_t point, size_t /*thread*/) {
        if (is_transposed) {
            packed_[point].pack_transposed(kernel_points_[point], kernels::Precision::float32);
        } else {
            packed_[point].pack(kernel_points_[point], kernels::Precision::float32);
        }
    });
}

void Winograd::load_inputs(const BoardSource& input, size_t first, size_t count, const Lane& lane,
                           size_t channels) {
    Scratch& scratch = scratch_[lane.index];
    scratch.inputs.reshape(count * kTilesPerBoard, channels);
    for (size_t index = 0; index < count; ++index) {
        scratch.inputs.write_board(index, input(first + index, lane.room(0)));
    }
}

void Winograd::forward(const LaidTensor& kernel, const BoardSource& input, const BoardSink& output) {
    pack_kernel(kernel, false);
    team_.for_lanes([&](Lane& lane) {
        Scratch& scratch = scratch_[lane.index];
        float* board = lane.room(2);
        for_sample_groups(lane, [&](size_t first, size_t count) {
            load_inputs(input, first, count, lane, kernel.inputs);
            scratch.outputs.reshape(count * kTilesPerBoard, kernel.outputs);
            for (size_t point = 0; point < kPoints; ++point) {
                kernels::multiply(scratch.inputs[point], packed_[point], scratch.outputs[point]);
            }
            for (size_t index = 0; index < count; ++index) {
                scratch.outputs.read_board(index, board);
                output(first + index, board, lane);
            }
        });
    });
}

// The gradient at a point's inputs takes their place, once they have given the kernel's.
void Winograd::backward_group(const LaidTensor& kernel, size_t first, size_t count,
                              const BoardSink& input_gradient, Lane& lane) {
    Scratch& scratch = scratch_[lane.index];
    for (size_t point = 0; point < kPoints; ++point) {
        const kernels::MatrixView sums = scratch.kernel_gradient[point];
        lane.left.pack(scratch.inputs[point], kernels::Precision::float32);
        lane.right.pack(scratch.outputs[point], kernels::Precision::float32);
        kernels::multiply_transposed(lane.left, lane.right, sums,
                                     {.addend = first == lane.first ? kernels::MatrixView() : sums});
        if (input_gradient) {
            kernels::multiply(scratch.outputs[point], packed_[point], scratch.inputs[point]);
        }
    }
    float* board = lane.room(2);
    for (size_t index = 0; index < count && input_gradient; ++index) {
        std::fill_n(board, kSquares * kernel.inputs, 0.0F);
        for (size_t tile = 0; tile < kTilesPerBoard; ++tile) {
            board_kernels().add_points_to_patch(
                scratch.inputs.cells(index * kTilesPerBoard + tile),
                board_cells(board, kernel.inputs, tile, kPatchSide, scratch.waste.data()), kernel.inputs);
        }
        input_gradient(first + index, board, lane);
    }
}

void Winograd::backward(const LaidTensor& kernel, const BoardSource& input,
                        const BoardSource& output_gradient, const BoardSink& input_gradient) {
    if (input_gradient) {
        pack_kernel(kernel, true);
    }
    team_.for_lanes([&](Lane& lane) {
        Scratch& scratch = scratch_[lane.index];
        scratch.kernel_gradient.reshape(kernel.inputs, kernel.outputs);
        for_sample_groups(lane, [&](size_t first, size_t count) {
            load_inputs(input, first, count, lane, kernel.inputs);
            scratch.outputs.reshape(count * kTilesPerBoard, kernel.outputs);
            for (size_t index = 0; index < count; ++index) {
                const float* board = output_gradient(first + index, lane.room(0));
                for (size_t tile = 0; tile < kTilesPerBoard; ++tile) {
                    board_kernels().tile_to_points(
                        board_cells(board, kernel.outputs, tile, kTileSide, nullptr),
                        scratch.outputs.cells(index * kTilesPerBoard + tile), kernel.outputs);
                }
            }
            backward_group(kernel, first, count, input_gradient, lane);
        });
    });
    team_.for_stretches(kernel.inputs, kKernelRowsAtOnce, [&](size_t row, size_t count) {
        for (size_t lane = 0; lane < team_.busy_lanes(); ++lane) {
            board_kernels().add_points_to_kernel(
                scratch_[lane].kernel_gradient.cells(row),
                tap_cells(kernel.gradient, kernel.inputs, kernel.outputs, row), count * kernel.outputs);
        }
    });
}

}  // namespace plyline::leela
