#include "leela/engine/resnet_pass.h"

#include <algorithm>
#include <cmath>

#include "core/subnormals.h"
#include "leela/tuned/team.h"

namespace plyline::leela {
namespace {

using kernels::MatrixView;
using kernels::view_of;

void expand_to_board(const InputPlanes& input, float* board) {
    std::fill_n(board, kSquares * padded(kInputPlanes), 0.0F);
    for (size_t plane = 0; plane < kInputPlanes; ++plane) {
        const float value = plane == kRule50Plane ? input.rule50_value(Rule50Scale::trainer) : 1;
        for (const chess::Square square : chess::SquaresOf(input.bits[plane])) {
            board[index_of(square) * padded(kInputPlanes) + plane] = value;
        }
    }
}

// A linear layer, or a 1x1 convolution. Returns the outputs, which are in `room`.
MatrixView apply_to_rows(const PackedLayer& layer, const MatrixView& in, PageBuffer<float>& room,
                         bool rectifies) {
    const MatrixView out = view_of(room.data(), in.rows, layer.biases.size());
    kernels::multiply(in.column_range(0, layer.inputs), layer.matrices.front(), out,
                      {.bias = layer.biases.data(), .rectifies = rectifies});
    return out;
}

std::array<float, 3> wdl_of(const float* logits) {
    std::array<float, 3> chances = {logits[0], logits[1], logits[2]};
    const float largest = std::ranges::max(chances);
    float total = 0;
    for (float& chance : chances) {
        chance = std::exp(chance - largest);
        total += chance;
    }
    for (float& chance : chances) {
        chance /= total;
    }
    return chances;
}

}  // namespace

ResNetPass::ResNetPass(const PackedResNet& net, size_t threads)
    : net_(net),
      channels_(net.stem.biases.size()),
      pool_(threads),
      ones_(channels_, 1),
      trunk_(kMostPositions * kSquares * channels_),
      inputs_(kMostPositions * kTilesPerBoard, net.widest_board),
      outputs_(kMostPositions * kTilesPerBoard, net.widest_board),
      vectors_(kMostPositions * net.widest_vector),
      hidden_(kMostPositions * net.widest_vector) {
    const size_t width = std::max(net.widest_vector, 2 * channels_);
    for (size_t thread = 0; thread < threads; ++thread) {
        rooms_.push_back({PageBuffer<float>(kSquares * net.widest_board), PageBuffer<float>(width),
                          PageBuffer<float>(width), PageBuffer<float>(width)});
    }
}

template <typename Work>
void ResNetPass::share(size_t tasks, const Work& work) {
    pool_.run(tasks, [&](size_t task, size_t thread) {
        const FlushSubnormals flush;
        work(task, rooms_[thread]);
    });
}

// Calls finish(position, room) with the sums in the room's board. It may write the position's next inputs.
template <typename Finish>
void ResNetPass::convolve(const PackedLayer& layer, const Finish& finish) {
    outputs_.reshape(positions_ * kTilesPerBoard, layer.biases.size());
    share(kPoints, [&](size_t point, Room& /*room*/) {
        kernels::multiply(inputs_[point].column_range(0, layer.inputs), layer.matrices[point],
                          outputs_[point]);
    });
    inputs_.reshape(positions_ * kTilesPerBoard, channels_);
    share(positions_, [&](size_t position, Room& room) {
        outputs_.read_board(position, room.board.data());
        finish(position, room);
    });
}

void ResNetPass::convolve_and_rectify(const PackedLayer& layer, bool starts_trunk) {
    convolve(layer, [&](size_t position, Room& room) {
        float* board = starts_trunk ? trunk_of(position) : room.board.data();
        board_kernels().blend(
            {.in = room.board.data(), .scale = ones_.data(), .shift = layer.biases.data(), .rectifies = true},
            channels_, board);
        inputs_.write_board(position, board);
    });
}

// What squeeze-and-excitation makes of the second convolution's sums, which have no bias yet.
Blend ResNetPass::excite(const PackedBlock& block, Room& room) const {
    const std::vector<float>& biases = block.second.biases;
    const size_t filters = block.second.outputs;
    board_kernels().sum_channels(room.board.data(), room.board.data(), channels_, room.means.data());
    for (size_t filter = 0; filter < filters; ++filter) {
        room.means[filter] = room.means[filter] / kSquares + biases[filter];
    }
    const MatrixView squeezed =
        apply_to_rows(*block.squeeze, view_of(room.means.data(), 1, filters), room.squeezed, true);
    const float* excited = apply_to_rows(*block.excite, squeezed, room.excited, false).floats(0);

    float* gates = room.means.data();
    float* shifts = gates + channels_;
    std::fill_n(gates, 2 * channels_, 0.0F);
    for (size_t filter = 0; filter < filters; ++filter) {
        gates[filter] = 1 / (1 + std::exp(-excited[filter]));
        shifts[filter] = gates[filter] * biases[filter] + excited[filters + filter];
    }
    return {.scale = gates, .shift = shifts};
}

void ResNetPass::apply_block(const PackedBlock& block) {
    convolve_and_rectify(block.first, false);
    convolve(block.second, [&](size_t position, Room& room) {
        Blend blend = block.squeeze ? excite(block, room)
                                    : Blend{.scale = ones_.data(), .shift = block.second.biases.data()};
        blend.in = room.board.data();
        blend.other = trunk_of(position);
        blend.rectifies = true;
        board_kernels().blend(blend, channels_, trunk_of(position));
        inputs_.write_board(position, trunk_of(position));
    });
}

MatrixView ResNetPass::apply_head(const PackedHead& head) {
    const MatrixView flat = view_of(vectors_.data(), positions_, head.hidden.inputs);
    share(positions_, [&](size_t position, Room& room) {
        const MatrixView board = apply_to_rows(
            head.convolution, view_of(trunk_of(position), kSquares, channels_), room.board, true);
        for (size_t square = 0; square < kSquares; ++square) {
            for (size_t channel = 0; channel < head.convolution.outputs; ++channel) {
                flat.floats(position)[channel * kSquares + square] = board.floats(square)[channel];
            }
        }
    });
    const FlushSubnormals flush;
    return apply_to_rows(head.output, apply_to_rows(head.hidden, flat, hidden_, true), vectors_, false);
}

void ResNetPass::run(std::span<const InputPlanes> inputs, std::span<Evaluation> results) {
    positions_ = inputs.size();
    inputs_.reshape(positions_ * kTilesPerBoard, padded(kInputPlanes));
    share(positions_, [&](size_t position, Room& room) {
        expand_to_board(inputs[position], room.board.data());
        inputs_.write_board(position, room.board.data());
    });
    convolve_and_rectify(net_.stem, true);
    for (const PackedBlock& block : net_.blocks) {
        apply_block(block);
    }

    convolve_and_rectify(net_.policy_hidden, false);
    convolve(net_.policy_output, [&](size_t position, Room& room) {
        const std::vector<float>& biases = net_.policy_output.biases;
        std::ranges::transform(policy_head_offsets(), results[position].logits.begin(), [&](size_t offset) {
            const size_t plane = offset / kSquares;
            return room.board[offset % kSquares * biases.size() + plane] + biases[plane];
        });
    });
    const MatrixView value = apply_head(net_.value);
    for (size_t position = 0; position < positions_; ++position) {
        results[position].wdl = wdl_of(value.floats(position));
        results[position].plies_left = 0;
    }
    if (net_.moves_left) {
        const MatrixView plies = apply_head(*net_.moves_left);
        for (size_t position = 0; position < positions_; ++position) {
            results[position].plies_left = std::max(*plies.floats(position), 0.0F);
        }
    }
}

}  // namespace plyline::leela
