// leela-infer's side of engine/helper_channel.h.
#pragma once

#include "core/descriptor.h"

namespace plyline::leela {

// Returns when the other side closes the socket, or has been told of an error.
void serve_inference(Descriptor socket);

}  // namespace plyline::leela
