// The moves that led to each entry of a game. A search knows of repetitions by them, and a Leela net sees
// them.
#pragma once

#include <span>

#include "chess/game.h"
#include "data/entry.h"

namespace plyline::datagen {

// Brings `history` to the entry of this index, from the one before. Where plies are missing it starts afresh.
void follow_game(std::span<const data::Entry> game, size_t index, chess::Game& history);

}  // namespace plyline::datagen
