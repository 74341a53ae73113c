// The family's name, recipe and game, for the registry.
#pragma once

#include "selfplay/game.h"
#include "train/net_catalogue.h"

namespace plyline::tinychess {

const train::NetCatalogue& catalogue();
const selfplay::Game& game();

}  // namespace plyline::tinychess
