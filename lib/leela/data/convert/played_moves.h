// The moves of held-out games, each with the game that led to it, as an engine is asked about them.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "chess/game.h"

namespace plyline::leela {

struct PlayedMove {
    chess::Game before;
    chess::Move move;
};

// One for each record that has a move.
using PlayedGame = std::vector<PlayedMove>;

// The games of Leela data that a stream holds out at this share, without copies, until they have
// `enough_moves`. The opponent's moves between the records of one player are worked out.
std::vector<PlayedGame> read_held_out_moves(const std::string& path, double validation_share,
                                            size_t enough_moves);

}  // namespace plyline::leela
