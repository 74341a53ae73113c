// PGN games as V6 records whose policy is the move that was played, for nets that imitate players.
#pragma once

#include <memory>

#include "core/byte_reader.h"
#include "leela/data/convert/game_selector.h"
#include "leela/data/convert/games.h"

namespace plyline::leela {

struct PgnRecordSettings {
    InputFormat format = InputFormat::classical;
    bool keeps_unfinished = false;  // As draws.
};

// `selector` and `log` outlive the result.
std::unique_ptr<GameSource> open_pgn_games(ByteReader bytes, const PgnRecordSettings& settings,
                                           GameSelector& selector, Log& log);

}  // namespace plyline::leela
