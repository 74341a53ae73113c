// Rescored games as they wait in OUT.part. A tar, a directory or a chunkpack cannot be continued after a
// kill, so it is written from these at the end.
#pragma once

#include <string>
#include <vector>

#include "leela/data/convert/game_sink.h"

namespace plyline::leela {

// A game that has its `gzip` keeps only that, and not its records.
void spool_game(const PackedGame& game, std::vector<std::byte>& spool);

// Throws Error if the file is damaged.
void copy_spooled_games(const std::string& path, GameSink& sink, Log& log);

}  // namespace plyline::leela
