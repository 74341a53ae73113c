// A game as it waits in memory or in a temporary file. Nothing of its entries is lost.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "data/convert/game_source.h"

namespace plyline::data {

// An entry takes 4 bytes if it follows from the move of the one before, and otherwise 40.
void pack_game(const SourcedGame& game, std::vector<std::byte>& bytes);

void unpack_game(std::span<const std::byte> bytes, SourcedGame& game);

}  // namespace plyline::data
