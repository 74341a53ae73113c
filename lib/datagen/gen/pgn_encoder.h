// Made games as PGN, with each score as a comment.
#pragma once

#include "datagen/entry_encoder.h"

namespace plyline::datagen {

// The scores are in centipawns. `name` is the file's, which tells its compression.
EncodedPiece encode_as_pgn(std::span<const GameEntries> games, const std::string& name);

}  // namespace plyline::datagen
