// An NNUE's float weights as a PyTorch file.
#pragma once

#include <optional>
#include <string>

#include "train/net_formats.h"

namespace plyline::nnue {

// Whether a PyTorch file has the first layer of an NNUE.
bool holds_nnue_tensors(const std::string& path);

// From a state dict, or from a checkpoint or a whole module of nnue-pytorch's. Without `net`, it must be the
// net of one of Stockfish's versions. A net without factors gets them added into its weights.
train::Weights read_pytorch_file(const std::string& path, const std::optional<std::string>& net);

void write_pytorch_file(const train::Weights& weights, const std::string& path);

}  // namespace plyline::nnue
