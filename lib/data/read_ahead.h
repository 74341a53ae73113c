// Decodes entries on a thread of its own, while the caller works on the earlier ones.
#pragma once

#include <memory>

#include "data/entry.h"

namespace plyline::data {

// The reader must never wait for a pipe, since destruction waits for it. Its errors come in their turn, and
// its notes only after its last entry.
std::unique_ptr<EntryReader> read_ahead(std::unique_ptr<EntryReader> reader);

}  // namespace plyline::data
