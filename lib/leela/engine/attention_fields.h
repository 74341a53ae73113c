// Which fields of lc0's file hold each layer of a transformer or an attention policy, for reader and writer.
#pragma once

#include <functional>

#include "leela/engine/float_net.h"
#include "leela/engine/lc0_net.pb.h"

namespace plyline::leela {

// Whether the shape's heads fit the fields for a single head of each kind, which older versions of lc0 know.
bool has_single_heads(const Shape& shape);

// Is given the field of one tensor, which is made if it was not there.
using FieldVisitor = std::function<void(const Layer&, Role, lc0::Tensor&)>;

// Visits each tensor of those layers, and sets the counts of heads. The policy and value heads go in the
// fields that the shape calls for.
void write_attention_fields(const Shape& shape, lc0::Weights& weights, const FieldVisitor& visit);

// Moves single heads into the messages for several, where the next two look for them.
void gather_heads(lc0::Weights& weights, bool is_transformer);
void visit_attention_fields(const Shape& shape, lc0::Weights& weights, const FieldVisitor& visit);

// The heads that are there, under a shape's names for them.
std::vector<std::pair<std::string, const lc0::PolicyHead*>> heads_in(const lc0::PolicyHeads& heads);
std::vector<std::pair<std::string, const lc0::ValueHead*>> heads_in(const lc0::ValueHeads& heads);

}  // namespace plyline::leela
