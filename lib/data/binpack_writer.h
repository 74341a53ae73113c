// Writes .binpack files, with the same bytes as Stockfish's converter.
#pragma once

#include <memory>

#include "core/output_file.h"
#include "data/entry.h"

namespace plyline::data {

std::unique_ptr<EntryWriter> open_binpack_writer(OutputFile& file);

}  // namespace plyline::data
