// Writes .binpack files, with the same bytes as Stockfish's converter.
#pragma once

#include <memory>

#include "core/byte_writer.h"
#include "data/entry.h"

namespace plyline::data {

std::unique_ptr<EntryWriter> open_binpack_writer(ByteWriter& file);

}  // namespace plyline::data
