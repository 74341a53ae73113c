// The douzero net's name, recipe and flags, and what self-play needs to know of its game.
#pragma once

#include "selfplay/game.h"
#include "train/net_catalogue.h"

namespace plyline::douzero {

const train::NetCatalogue& catalogue();
const selfplay::Game& game();

}  // namespace plyline::douzero
