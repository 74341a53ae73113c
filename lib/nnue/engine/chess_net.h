// An NNUE as net-eval and net-uci use it.
#pragma once

#include <memory>

#include "search/chess_net.h"
#include "train/net_formats.h"

namespace plyline::nnue {

std::unique_ptr<search::ChessNet> load_chess_net(train::NetFile& file);

}  // namespace plyline::nnue
