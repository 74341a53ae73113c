// PGN games as V6 records whose policy is the move that was played, for nets that imitate players.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "core/byte_reader.h"
#include "leela/data/convert/games.h"

namespace plyline::leela {

struct PgnRecordSettings {
    InputFormat format = InputFormat::classical;
    bool keeps_unfinished = false;  // As draws.
    // With either of these, both players must have a rating, within them.
    std::optional<uint64_t> least_elo;
    std::optional<uint64_t> most_elo;
};

std::unique_ptr<GameSource> open_pgn_games(ByteReader bytes, const PgnRecordSettings& settings, Log& log);

}  // namespace plyline::leela
