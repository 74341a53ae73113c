// The .tinychess file, which plyline-nets(5) describes.
#pragma once

#include "search/chess_net.h"
#include "train/net_formats.h"

namespace plyline::tinychess {

const train::NetFormats& net_formats();

std::unique_ptr<search::ChessNet> load_chess_net(train::NetFile& file);

}  // namespace plyline::tinychess
