// Games as they wait in a journaled file. A tar, a directory or a chunkpack cannot be continued after a
// kill, so it is written from these at the end.
#pragma once

#include <string>
#include <vector>

#include "leela/data/convert/game_sink.h"

namespace plyline::leela {

// If the sink takes gzip, the game is compressed now, and only that is kept. Safe from several threads at
// once.
void spool_game(const PackedGame& game, const GameSink& sink, std::vector<std::byte>& spool);

// Commits the sink. Throws Error if the file is damaged.
void write_spooled_games(const std::string& path, GameSink& sink, Log& log);

}  // namespace plyline::leela
