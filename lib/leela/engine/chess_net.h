// An lc0 weights file as a net that answers and plays.
#pragma once

#include <memory>

#include "search/chess_net.h"
#include "train/net_formats.h"

namespace plyline::leela {

std::unique_ptr<search::ChessNet> load_chess_net(train::NetFile& file);

}  // namespace plyline::leela
