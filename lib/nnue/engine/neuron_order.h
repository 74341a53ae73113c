// Reorders the transformer's neurons so that those which are zero together stand together.
//
// Since version 16, Stockfish's first dense layer skips each group of four inputs that are all zero, and so
// do many other engines. The net's values stay the same.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "chess/position.h"
#include "nnue/engine/integer_net.h"

namespace plyline::nnue {

struct NeuronOrder {
    std::vector<size_t> old_places;  // For each activation of one perspective.
    // The share of groups that are all zero, in the eighth of the positions that had no say in the order.
    double idle_before = 0;
    double idle_after = 0;
};

// A seeded sample from the start of a file of training data, or without one, the built-in positions.
std::vector<chess::Position> positions_to_order_by(const std::optional<std::string>& data_path);

// Needs 256 positions. Throws UsageError for a net that no engine could run faster.
NeuronOrder find_neuron_order(const IntegerNet& net, std::span<const chess::Position> positions);

void permute_neurons(std::span<const size_t> old_places, IntegerNet& net);

}  // namespace plyline::nnue
