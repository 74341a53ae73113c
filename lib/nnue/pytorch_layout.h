// Where an NNUE's parameters lie among the tensors of a PyTorch state dict.
#pragma once

#include <vector>

#include "nnue/description/shape.h"
#include "train/model/tensor_info.h"

namespace plyline::nnue {

// nnue-pytorch has renamed its tensors twice. Nets that it does not have keep the names of our checkpoints.
enum class PytorchNaming {
    own,
    flat,     // Until 2025: input.weight, layer_stacks.l1_fact.weight.
    nested,   // For Stockfish 18: input.weight, layer_stacks.l1.factorized_linear.weight.
    composed  // From 2026: input.features.0.weight, with a plane for each king.
};

// Consecutive rows of a parameter, and where each of them starts in a tensor.
struct ParameterRows {
    train::TensorInfo parameter;
    size_t first_value = 0;
    size_t row_size = 0;
    std::vector<size_t> starts;
};

// What no row covers is 0, and has no effect on the net's output.
struct PytorchTensor {
    train::TensorInfo info;
    std::vector<ParameterRows> parts;
};

// Those in which this shape can be given. The first is that of the trainer of its time.
std::vector<PytorchNaming> pytorch_namings(const Shape& shape);

// The names start at the net itself, whatever module holds it.
std::vector<PytorchTensor> pytorch_layout(const Shape& shape, PytorchNaming naming);

}  // namespace plyline::nnue
