// Writes viriformat files, joining into one game each run of entries that follow from their moves.
#pragma once

#include <memory>

#include "core/byte_writer.h"
#include "data/entry.h"

namespace plyline::data {

std::unique_ptr<EntryWriter> open_viri_writer(ByteWriter& file);

}  // namespace plyline::data
