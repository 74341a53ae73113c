// A trained net that answers for positions and plays, by its policy alone or with a search.
#pragma once

#include <memory>

#include "search/chess_net.h"
#include "tinychess/parameters.h"
#include "train/net_formats.h"

namespace plyline::tinychess {

Parameters read_parameters(const train::Weights& weights);

std::unique_ptr<search::ChessNet> make_player(const train::Weights& weights);

}  // namespace plyline::tinychess
