// The shape of the transformer or attention policy in lc0's file, from its codes and its tensors' sizes.
#pragma once

#include "leela/engine/lc0_net.pb.h"
#include "leela/shape.h"

namespace plyline::leela {

// Gives the codes of an old file the meaning that lc0 gives them.
void repair_format(lc0::Net& net);

bool has_transformer(const lc0::Network& network);

// After gather_heads(). A size whose tensor is missing becomes 1, so that checking the sizes names the
// tensor. Throws Error, with the cause alone, for a part that no shape has.
void infer_attention_shape(const lc0::Net& net, Shape& shape);

}  // namespace plyline::leela
