// The tensors of a seat's net: an LSTM over the recent moves, five rectified layers and one output.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "doudizhu/game.h"
#include "train/model/parameter.h"

namespace plyline::douzero {

inline constexpr std::string_view kNetName = "douzero";

inline constexpr size_t kCells = 128;
inline constexpr size_t kGates = 4 * kCells;  // Input, forget, candidate, output.
inline constexpr size_t kWidth = 512;
inline constexpr size_t kLayers = 5;  // The output counts as the next.

// Places among a seat's tensors, which stand in DouZero's order. A kernel is inputs x outputs: the transpose
// of PyTorch's weight. The first layer's inputs are the LSTM's last state and then x.
inline constexpr size_t kRoundKernel = 0;
inline constexpr size_t kRecurrentKernel = 1;
inline constexpr size_t kRoundBias = 2;
inline constexpr size_t kRecurrentBias = 3;
inline constexpr size_t kTensors = 4 + 2 * (kLayers + 1);

constexpr size_t kernel_of(size_t layer) {
    return 4 + 2 * layer;
}

constexpr size_t bias_of(size_t layer) {
    return kernel_of(layer) + 1;
}

// "landlord.dense1.kernel" and the like.
std::vector<train::TensorInfo> seat_tensors(doudizhu::Seat seat);
std::vector<train::Parameter> seat_parameters(doudizhu::Seat seat);

// As PyTorch initialises them.
std::vector<float> initial_values(doudizhu::Seat seat, size_t tensor, uint64_t seed);

// The name and shape of one in DouZero's files.
train::TensorInfo as_in_pytorch(doudizhu::Seat seat, size_t tensor);

// Transposes the values of `tensor`, if it is a matrix.
void copy_transposed(const train::TensorInfo& tensor, std::span<const float> values, std::span<float> out);

}  // namespace plyline::douzero
